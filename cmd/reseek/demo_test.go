package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

const demoBroker = `Kafka at (127\.0\.0\.1:(\d+))`

func TestDemoTellsItsStory(t *testing.T) {
	t.Parallel()
	ignored := []string{"RESEEK_KAFKA__BROKERS=not a broker", "RESEEK_CONNECTORS__ORDERS__RETRY__MAX_ATTEMPTS=1"}
	p := start(t, ignored, "demo", "--port", "0")
	broker := p.awaitText(&p.stdout, demoBroker)[1]
	p.awaitText(&p.stdout, "kcat -b "+broker+" -Ct reseek.orders.refs")
	p.awaitText(&p.stdout, `console.* is at http://127\.0\.0\.1:\d+/`)
	story := strings.Join([]string{
		`orders/0/1 +bob +failed +500`,
		`orders/0/1 +bob +retrying`,
		`orders/0/2 +bob +waiting +behind orders/0/1`,
		`orders/0/3 +cleo +delivered .* passes orders/0/1`,
		`orders/0/1 +bob +delivered .* attempt 2`,
		`orders/0/2 +bob +delivered`,
		`orders/0/2 +bob +cleared`,
		`orders/0/5 +dev +rejected +422`,
		`orders/0/5 +dev +dead-lettered .* reseek.orders.dlq`,
	}, `(?s:.*)`)
	if !regexp.MustCompile(story).MatchString(p.stdout.String()) {
		t.Errorf("the narration does not match %s", story)
	}

	// The user's own records are told and counted too.
	produce(t, broker,
		&kgo.Record{Topic: "orders", Key: []byte("\x1b[2Jme"), Value: []byte("not JSON")},
		&kgo.Record{Topic: "orders", Key: []byte("me"), Value: []byte(`{"item":"teapot","count":1}`)})
	p.awaitText(&p.stdout, `\\x1b\[2Jme +dead-lettered`)
	p.awaitText(&p.stdout, ` me +failed`)
	p.signal(os.Interrupt)
	p.awaitExit(exitDone)

	text := p.stdout.String()
	ids := map[string]bool{}
	for _, id := range regexp.MustCompile(`orders/0/\d+`).FindAllString(text, -1) {
		ids[id] = true
	}
	delivered, dead := len(regexp.MustCompile(` delivered +200`).FindAllString(text, -1)), strings.Count(text, " dead-lettered kept")
	tally := fmt.Sprintf("Tally: %d orders, %d delivered (%d on a retry), %d dead-lettered, %d pending.",
		len(ids), delivered, strings.Count(text, "retry succeeded"), dead, len(ids)-delivered-dead)
	if !strings.Contains(text, tally) {
		t.Errorf("the narration adds up to %q", tally)
	}
	if strings.Contains(text, "\x1b") || p.stderr.String() != "" {
		t.Error("want plain text on stdout and nothing on stderr")
	}
}

func TestDemoEndsWhenItsTimeIsUp(t *testing.T) {
	t.Parallel()
	for duration, tally := range map[string]string{"1ns": "Tally: 0 orders, 0 delivered", "2s": "Tally: "} {
		p := start(t, nil, "demo", "--port", "0", "--for", duration)
		p.awaitExit(exitDone)
		if !strings.Contains(p.stdout.String(), tally) || p.stderr.String() != "" {
			t.Errorf("--for %s: want %q and nothing on stderr", duration, tally)
		}
	}
}

func TestDemoShowsTheLogOnRequest(t *testing.T) {
	t.Parallel()
	p := start(t, nil, "demo", "--port", "0", "--logs")
	p.awaitText(&p.stderr, `"connector":"orders"`)
}

func TestDemoPortInUseFails(t *testing.T) {
	t.Parallel()
	first := start(t, nil, "demo", "--port", "0")
	second := start(t, nil, "demo", "--port", first.awaitText(&first.stdout, demoBroker)[2])
	second.awaitExit(exitFailed)
	second.awaitText(&second.stderr, "address already in use.*--port")
}
