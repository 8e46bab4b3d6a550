package operate

import (
	"context"
	"slices"

	"reseek/dlq"
)

// blockSize is how many offsets are read to find one record's dead letter.
const blockSize = 2048

// letterIndex says where in the dead-letter topic a record's dead letters can be. For each block of that topic it
// keeps only the range of source offsets. The ranges are narrow, since records fail in about the order of their offsets.
type letterIndex struct {
	topic  dlq.TopicID
	next   []int64   // by partition, the first offset that is not yet indexed
	blocks [][]block // by partition, in order
}

type block struct {
	start   int64 // a multiple of blockSize
	sources map[dlq.Partition]Range
}

func (index *letterIndex) add(l *dlq.StoredLetter) {
	blocks := &index.blocks[l.At.Partition.Number]
	start := l.At.Offset - l.At.Offset%blockSize
	if len(*blocks) == 0 || (*blocks)[len(*blocks)-1].start != start {
		*blocks = append(*blocks, block{start: start, sources: map[dlq.Partition]Range{}})
	}
	sources := (*blocks)[len(*blocks)-1].sources
	covered, known := sources[l.ID.Partition]
	if !known || l.ID.Offset < covered.Offset {
		covered.ID = l.ID
	}
	covered.Last = max(covered.Last, l.LastOffset)
	sources[l.ID.Partition] = covered
}

func (b block) mayHold(ids map[dlq.ID]bool) bool {
	for id := range ids {
		if covered, known := b.sources[id.Partition]; known && covered.Offset <= id.Offset && id.Offset <= covered.Last {
			return true
		}
	}
	return false
}

// letterSpans returns the whole dead-letter topic or, if ids is not empty, the parts that may have those records' dead letters.
func (o *Operator) letterSpans(ctx context.Context, ids map[dlq.ID]bool) (spans []dlq.Span, err error) {
	whole := func() (spans []dlq.Span, err error) {
		err = retryKafka(ctx, func() (err error) {
			spans, err = o.store.DeadLetterSpans(ctx)
			return err
		})
		return spans, err
	}
	if len(ids) == 0 {
		return whole()
	}
	err = o.Cache.letters.borrow(ctx, o, func(index *letterIndex, r *cacheRead) error {
		all, err := whole()
		if err != nil {
			return err
		}
		if !canResume(index.topic, index.next, all) {
			*index = letterIndex{topic: all[0].From.TopicID, next: make([]int64, len(all)), blocks: make([][]block, len(all))}
		}
		if err := r.catchUp(all, index.next, func(span dlq.Span, passed func(int64) bool) error {
			_, err := o.store.ScanDeadLetters(ctx, span, func(l *dlq.StoredLetter) bool {
				index.add(l)
				return passed(l.At.Offset)
			})
			return err
		}); err != nil {
			return err
		}
		for i, span := range all {
			index.blocks[i] = slices.DeleteFunc(index.blocks[i], func(b block) bool { return b.start+blockSize <= span.From.Offset })
			for _, b := range index.blocks[i] {
				if b.mayHold(ids) {
					part := span
					part.From.Offset, part.End = max(b.start, span.From.Offset), min(b.start+blockSize, span.End)
					spans = append(spans, part)
				}
			}
		}
		return nil
	})
	return spans, err
}
