package demo

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"reseek/cmd/reseek/internal/terminal"
	"reseek/config"
	"reseek/dlq"
)

// style is an ANSI text attribute.
type style string

const bold, faint, red, green, yellow, cyan style = "1", "2", "31", "32", "33", "36"

// label is the one word that says what happened to an order.
type label struct {
	word  string
	style style
}

var (
	delivered    = label{"delivered", green}
	failed       = label{"failed", red}
	retrying     = label{"retrying", yellow}
	waiting      = label{"waiting", yellow}
	cleared      = label{"cleared", faint}
	rejected     = label{"rejected", red}
	deadLettered = label{"dead-lettered", red}
)

// addresses says where the parts of the demo listen.
type addresses struct{ broker, endpoint, console string }

// screen lays the demo out for a terminal of 80 columns.
type screen struct {
	start     time.Time
	color     bool
	addresses // set by introduce, before anything else is printed

	mu  sync.Mutex
	out io.Writer
}

func newScreen(out io.Writer) *screen {
	return &screen{start: time.Now(), color: terminal.Color(out), out: out}
}

func (s *screen) print(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprint(s.out, text)
}

func (s *screen) paint(style style, text string) string {
	if !s.color {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

func (s *screen) elapsed() string {
	return s.paint(faint, fmt.Sprintf("%5.1fs", time.Since(s.start).Seconds()))
}

func (s *screen) introduce(at addresses) {
	s.addresses = at
	s.print(fmt.Sprintf(`%s: Kafka at %s -> reseek -> %s
The console, with failed payments to explore, is at %s
Ctrl-C ends the demo.
`, s.paint(bold, "reseek demo"), s.broker, s.endpoint, s.paint(cyan, s.console)))
}

func (s *screen) introduceTenants() {
	s.print(fmt.Sprintf(`
%s The webhooks of three tenants share
one partition, and %s answers 503. Its records wait, and none is lost.
In the console: %s

%s`, s.paint(bold, "A sick tenant leaves the others alone."), sickTenant, s.paint(cyan, s.console+"#/webhooks/destinations"), s.tenantHeading()))
}

// tenantColumn is the width of the column of one tenant.
const tenantColumn = 28

func (s *screen) tenantHeading() string {
	var heading strings.Builder
	for _, name := range tenantNames {
		fmt.Fprintf(&heading, "%-*s", tenantColumn, name)
	}
	return s.paint(faint, "  time  "+strings.TrimRight(heading.String(), " ")) + "\n"
}

func (s *screen) tenantRow(counts []tenantCount) { s.print(s.formatTenantRow(counts)) }

// tenantTable shows the counts under a heading of their own, between two rounds of orders.
func (s *screen) tenantTable(counts []tenantCount) {
	s.print("\n" + s.tenantHeading() + s.formatTenantRow(counts) + "\n")
}

func (s *screen) formatTenantRow(counts []tenantCount) string {
	var row strings.Builder
	for _, count := range counts {
		text, color := fmt.Sprintf("%d delivered", count.delivered), green
		if count.waiting > 0 {
			text, color = fmt.Sprintf("%s, %d waiting", text, count.waiting), yellow
		}
		row.WriteString(s.paint(color, text) + strings.Repeat(" ", max(tenantColumn-len(text), 1)))
	}
	return s.elapsed() + "  " + strings.TrimRight(row.String(), " ") + "\n"
}

func (s *screen) introduceOrders() {
	s.print(fmt.Sprintf(`
%s Orders, keyed by customer, go to a
flaky shop.

%s
`, s.paint(bold, "A failed record holds up only its own key."), s.paint(faint, "  time  record       key   what happened")))
}

func (s *screen) orderRow(id dlq.ID, key string, l label, detail string) {
	s.print(fmt.Sprintf("%s  %-12s %-5s %s %s\n", s.elapsed(), id, shortKey(key), s.paint(l.style, fmt.Sprintf("%-13s", l.word)), detail))
}

// shortKey makes any key that a user may produce fit on a line.
func shortKey(key string) string {
	if key == "" {
		return "-"
	}
	quoted := strconv.Quote(fmt.Sprintf("%.16s", key))
	return quoted[1 : len(quoted)-1]
}

func (s *screen) suggestCommands(storage config.Storage) {
	var text strings.Builder
	text.WriteString(s.paint(bold, "Look for yourself") + ", at " + s.paint(cyan, s.console) + " or in another terminal:\n")
	kcat := "kcat -b " + s.broker
	for _, step := range []struct{ purpose, command string }{
		{"the references; NULL is a tombstone", kcat + " -Ct " + storage.ReferenceTopic + ` -eqZ -f '%k %s\n'`},
		{"the dead letters, with their headers", kcat + " -Ct " + storage.DeadLetterTopic + ` -eq -f '%k %s\n%h\n\n'`},
		{
			"an order of your own; a " + flakyItem + " always fails once",
			`echo 'me:{"item":"` + flakyItem + `","count":1}' | ` + kcat + " -Pt " + orderTopic + " -K:",
		},
		{"repair " + sickTenant + ", and watch it catch up", "curl -X POST " + s.endpoint + repairPath},
	} {
		fmt.Fprintf(&text, "%s\n%s\n", s.paint(faint, "# "+step.purpose), s.paint(cyan, step.command))
	}
	s.print(text.String() + "\n")
}

func (s *screen) printTally(t tally) {
	noun := "orders"
	if t.orders == 1 {
		noun = "order"
	}
	s.print(fmt.Sprintf("\n%s %d %s, %d delivered (%d on a retry), %d dead-lettered, %d pending.\n%s\n",
		s.paint(bold, "Tally:"), t.orders, noun, t.delivered, t.retried, t.deadLettered, t.orders-t.delivered-t.deadLettered,
		"To deliver your own topic, see: reseek run --help"))
}
