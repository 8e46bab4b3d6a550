package dlq

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// WriteDeadLetters stores letters and returns an error for each: nil once Kafka has
// acknowledged it, ErrRefused if Kafka never will, and otherwise one worth retrying.
func (s *Store) WriteDeadLetters(ctx context.Context, letters []DeadLetter) []error {
	records := make([]kgo.Record, len(letters))
	for i := range letters {
		records[i] = *letters[i].encode(s.settings.Name)
		records[i].Topic = s.deadLetters.Name
		records[i].Partition = s.deadLetters.partitionFor(letters[i].ID.Partition)
	}
	return s.payloadWriter.WriteEach(ctx, records)
}

// DeadLetterSpans returns all that the dead-letter topic holds now.
func (s *Store) DeadLetterSpans(ctx context.Context) ([]Span, error) {
	return s.cluster.spans(ctx, s.deadLetters)
}

// ScanDeadLetters visits the dead letters of span, repeats included, until visit returns false.
// A letter's payload shares memory with its whole batch. It returns how many records were not reseek's.
func (s *Store) ScanDeadLetters(ctx context.Context, span Span, visit func(*StoredLetter) bool) (foreign int, err error) {
	err = s.cluster.scanSpan(ctx, span, func(r *kgo.Record) bool {
		letter := &StoredLetter{Written: TimeOf(r.Timestamp), At: span.From}
		letter.At.Offset = r.Offset
		if ok := letter.decode(r); !ok {
			foreign++
			return true
		}
		return visit(letter)
	})
	return foreign, err
}
