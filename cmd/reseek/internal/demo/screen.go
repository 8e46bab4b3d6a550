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

// verdict is the one word that says what happened to an order.
type verdict struct {
	word  string
	style style
}

var (
	delivered    = verdict{"delivered", green}
	failed       = verdict{"failed", red}
	retrying     = verdict{"retrying", yellow}
	waiting      = verdict{"waiting", yellow}
	cleared      = verdict{"cleared", faint}
	rejected     = verdict{"rejected", red}
	deadLettered = verdict{"dead-lettered", red}
)

// screen lays the demo out for a terminal of 80 columns.
type screen struct {
	start time.Time
	color bool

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

func (s *screen) introduce(broker, url, console string) {
	s.print(fmt.Sprintf(`%s: Kafka at %s -> reseek -> %s
Orders, keyed by customer, go to a flaky shop. Ctrl-C ends the demo.
The console, with failed payments to explore, is at %s

%s
`, s.paint(bold, "reseek demo"), broker, url, s.paint(cyan, console), s.paint(faint, "  time  record       key   what happened")))
}

func (s *screen) event(id dlq.ID, key string, v verdict, detail string) {
	s.print(fmt.Sprintf("%s  %-12s %-5s %s %s\n",
		s.paint(faint, fmt.Sprintf("%5.1fs", time.Since(s.start).Seconds())),
		id, shortKey(key), s.paint(v.style, fmt.Sprintf("%-13s", v.word)), detail))
}

// shortKey makes any key that a user may produce fit on a line.
func shortKey(key string) string {
	if key == "" {
		return "-"
	}
	quoted := strconv.Quote(fmt.Sprintf("%.16s", key))
	return quoted[1 : len(quoted)-1]
}

func (s *screen) invite(console, broker string, storage config.Storage) {
	var text strings.Builder
	text.WriteString("\n" + s.paint(bold, "Look for yourself") + ", at " + s.paint(cyan, console) + " or in another terminal:\n")
	kcat := "kcat -b " + broker
	for _, step := range []struct{ purpose, command string }{
		{"the references; NULL is a tombstone", kcat + " -Ct " + storage.ReferenceTopic + ` -eqZ -f '%k %s\n'`},
		{"the dead letters, with their headers", kcat + " -Ct " + storage.DeadLetterTopic + ` -eq -f '%k %s\n%h\n\n'`},
		{
			"an order of your own; a " + flakyItem + " always fails once",
			`echo 'me:{"item":"` + flakyItem + `","count":1}' | ` + kcat + " -Pt " + sourceTopic + " -K:",
		},
	} {
		fmt.Fprintf(&text, "%s\n%s\n", s.paint(faint, "# "+step.purpose), s.paint(cyan, step.command))
	}
	s.print(text.String() + "\n")
}

func (s *screen) conclude(t tally) {
	noun := "orders"
	if t.orders == 1 {
		noun = "order"
	}
	s.print(fmt.Sprintf("\n%s %d %s, %d delivered (%d on a retry), %d dead-lettered, %d pending.\n%s\n",
		s.paint(bold, "Tally:"), t.orders, noun, t.delivered, t.retried, t.deadLettered, t.orders-t.delivered-t.deadLettered,
		"To deliver your own topic, see: reseek run --help"))
}
