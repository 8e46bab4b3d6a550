package load

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// lineCounter counts a command's lines, and samples its memory while the command is sure to be there.
type lineCounter struct {
	op    chan *scenario.Operation
	lines int
	peak  int64
}

func (c *lineCounter) Write(p []byte) (int, error) {
	op := <-c.op
	c.op <- op
	peak, _ := op.PeakMemory()
	c.lines, c.peak = c.lines+bytes.Count(p, []byte("\n")), max(c.peak, peak)
	return len(p), nil
}

func BenchmarkListDeadLetters(b *testing.B) {
	const letters = 1_000_000
	s := scenario.Start(b, scenario.WaitLimit(10*time.Minute))
	s.RejectOnce(http.StatusUnprocessableEntity, "model")
	s.Sidecar.Stop()
	model := s.AwaitDeadLetter("model").Raw
	idHeader := slices.IndexFunc(model.Headers, func(h kgo.RecordHeader) bool { return h.Key == "reseek.id" })
	for first := 1; first < letters; first += 10_000 {
		var batch []*kgo.Record
		for i := first; i < min(first+10_000, letters); i++ {
			r := &kgo.Record{Topic: model.Topic, Key: fmt.Appendf(nil, "customer-%d", i), Value: fmt.Appendf(nil, "%0200d", i), Headers: slices.Clone(model.Headers)}
			r.Headers[idHeader].Value = fmt.Appendf(nil, "%s/0/%d", s.Topic, i)
			batch = append(batch, r)
		}
		s.Must(s.Client.ProduceSync(s.Context(), batch...).FirstErr())
	}
	defer s.EmptyPartition(model.Topic) // They stand for no source records, which the audit would object to.

	var peak int64
	var cpu time.Duration
	for b.Loop() {
		out := &lineCounter{op: make(chan *scenario.Operation, 1)}
		op := s.BeginOperation(out, nil, "dlq", "list", "--json")
		out.op <- op
		op.AwaitExit(0)
		expect.Equal(b, "lines", out.lines, letters)
		peak, cpu = max(peak, out.peak), op.CPUTime()
	}
	b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
	b.ReportMetric(cpu.Seconds(), "cpu-s")
}
