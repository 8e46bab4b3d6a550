package load

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

func TestOrdersFromKcatSurviveFailuresAndACrash(t *testing.T) {
	const orders, customers = 100_000, 4_999
	s := scenario.New(t, scenario.RealKafka(), scenario.Alone(), scenario.WaitLimit(5*time.Minute),
		scenario.Partitions(8), scenario.Set("session_timeout", "3s"),
		scenario.Set("retry.backoff", ""), scenario.Set("retry.max_backoff", ""), scenario.Set("retry.max_attempts", ""))

	var input strings.Builder
	var flaky, bad []string
	for i := range orders {
		order := fmt.Sprintf(`{"order":%d}`, i)
		fmt.Fprintf(&input, "customer-%d|%s\n", i%customers, order)
		switch {
		case i%100 == 7:
			flaky = append(flaky, order)
			s.Target.Answer(order, http.StatusInternalServerError, http.StatusInternalServerError, http.StatusOK)
		case i%1000 == 13:
			bad = append(bad, order)
			s.Target.Answer(order, http.StatusUnprocessableEntity)
		}
	}
	s.Kcat(strings.NewReader(input.String()), "-P", "-t", s.Topic, "-K", "|")
	source := s.Read(s.Topic)
	expect.Equal(t, "orders in the topic", len(source), orders)
	s.Expect(source...)

	// The target falls silent part of the way through, so the kill cannot come too late.
	answered, killed := 0, make(chan struct{})
	s.Target.ScriptAll(func(target.Request) target.Reply {
		answered++
		if answered > orders/3 {
			return target.Reply{Until: killed}
		}
		return target.Reply{}
	})
	s.Sidecar.Start()
	s.Await("a third of the orders", func() bool { return s.Target.Counts().Accepted >= orders/3 })
	s.Sidecar.Kill()
	close(killed)
	s.Sidecar.Start()
	s.AwaitFinished()

	report := s.Audit() // It checks each key's order.
	expect.Equal(t, "broken promises", len(report.Violations()), 0)
	expect.Equal(t, "orders accepted", s.Target.Counts().Accepted, orders-len(bad))
	dead := map[string]bool{}
	for _, letter := range s.DeadLetters() {
		dead[string(letter.Raw.Value)] = letter.Status == http.StatusUnprocessableEntity
	}
	expect.Equal(t, "orders dead-lettered", len(dead), len(bad))
	for _, order := range bad {
		expect.Equal(t, "dead letter with status 422 for "+order, dead[order], true)
	}

	last := map[string]string{}
	for line := range strings.Lines(s.Kcat(nil, "-C", "-t", s.ReferenceTopic(), "-e", "-q", "-Z", "-f", `%k %s\n`)) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), " "); !strings.HasPrefix(key, "!") {
			last[key] = value
		}
	}
	for key, value := range last {
		if value != "NULL" {
			t.Fatalf("kcat shows %s %s as the last record of its key", key, value)
		}
	}
	for _, order := range flaky {
		if last[s.ID(order).String()] == "" {
			t.Fatalf("kcat shows no reference for %s, which failed twice", s.ID(order))
		}
	}
	t.Logf("%d references, %d repeats", len(last), report.Repeats)
}
