package kafkasink

import (
	"context"
	"slices"

	"reseek/config"
	"reseek/connector/internal/tracing"
	"reseek/connector/sink"
)

// traceparentSize is the most that the header adds to a record.
const traceparentSize = int64(len(tracing.ParentHeader)) + 55 + recordOverhead

// startSpans returns a span for each write, or none if tracing is off. Each record
// then names its span, if the settings would have kept the source's traceparent.
func (s *recordBuilder) startSpans(ctx context.Context, batch []sink.Delivery, writes []*write) []tracing.Span {
	traced := tracing.WritesIn(ctx)
	if traced == nil {
		return nil
	}
	_, configured := s.Headers[tracing.ParentHeader]
	kept := slices.ContainsFunc(s.KeepHeaders, func(pattern string) bool { return config.Match(pattern, tracing.ParentHeader) })
	spans := make([]tracing.Span, len(writes))
	for i, w := range writes {
		spans[i] = traced.Start(ctx, batch[w.index].Record.ID, s.fixedTopic, w.record.Partition)
		if spans[i].Exists() && kept && !configured {
			w.record.Headers = spans[i].AsParentIn(w.record.Headers)
			w.size += traceparentSize
		}
	}
	return spans
}
