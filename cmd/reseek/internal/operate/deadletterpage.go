package operate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"reseek/dlq"
)

// ErrBadCursor reports a page cursor that no page of this list gave.
var ErrBadCursor = errors.New("the cursor is not from this list, or the topic has changed since; start from the first page")

// MaxKeyPreview is how much of a record's key a page keeps.
const MaxKeyPreview = 256

// DeadLetterPage is one page of the dead letters, newest first. Of each payload it keeps only the start of the key.
type DeadLetterPage struct {
	Letters []DeadLetter
	Next    string // the cursor of what follows; empty at the end
	Progress
}

// backwardReader reads one partition of the dead-letter topic backwards.
type backwardReader struct {
	unread     dlq.Span
	window     int64        // how many offsets the next read takes
	found      []DeadLetter // read and not yet on a page, newest first
	oldestSeen dlq.Time     // no dead letter in unread is taken to be newer; math.MaxInt64 before the first read
}

// newest is the latest time that the reader's next dead letter can have.
func (reader *backwardReader) newest() dlq.Time {
	if len(reader.found) > 0 {
		return reader.found[0].Written
	}
	return reader.oldestSeen
}

// cursor is the offset below which nothing has been put on a page.
func (reader *backwardReader) cursor() int64 {
	if len(reader.found) > 0 {
		return reader.found[0].At.Offset + 1
	}
	return max(reader.unread.End, reader.unread.From.Offset)
}

func (reader *backwardReader) isDone() bool { return reader.cursor() == reader.unread.From.Offset }

// PageOfDeadLetters returns up to limit dead letters that f picks, from a cursor on. It reads only as far as
// it must, and no longer than MaxReadTime, so a page can be short or empty and still have a next page.
func (o *Operator) PageOfDeadLetters(ctx context.Context, f Filter, withResolved bool, cursor string, limit int) (DeadLetterPage, error) {
	var page DeadLetterPage
	deadLetters, err := o.readDeadLetters(ctx, nil)
	if err != nil {
		return page, err
	}
	readers, err := readersAt(cursor, deadLetters.spans, limit)
	if err != nil {
		return page, err
	}
	shown := map[int64]bool{}
	began := time.Now()
	for len(page.Letters) < limit {
		open := slices.DeleteFunc(slices.Clone(readers), (*backwardReader).isDone)
		if len(open) == 0 {
			break
		}
		reader := slices.MaxFunc(open, func(a, b *backwardReader) int { return cmp.Compare(a.newest(), b.newest()) })
		if len(reader.found) > 0 {
			if next := reader.found[0]; !shown[next.repeatKey] { // a crash can write a dead letter twice
				shown[next.repeatKey] = true
				page.Letters = append(page.Letters, next)
			}
			reader.found = reader.found[1:]
			continue
		}
		// A reader's first read may not move the cursor, so the page must not end after it, or the next page would get no further.
		first := reader.oldestSeen == math.MaxInt64
		if err := deadLetters.readWindow(ctx, reader, &f, withResolved, limit); err != nil {
			return page, err
		}
		if !first && o.MaxReadTime > 0 && time.Since(began) > o.MaxReadTime {
			break
		}
	}

	cursors := make([]string, len(readers))
	for i, reader := range readers {
		cursors[i] = strconv.FormatInt(reader.cursor(), 10)
		page.Done += deadLetters.spans[i].End - reader.cursor()
		page.Total += deadLetters.spans[i].End - reader.unread.From.Offset
	}
	if page.Done < page.Total {
		page.Next = strings.Join(cursors, ".")
	}
	return page, nil
}

func readersAt(cursor string, spans []dlq.Span, limit int) ([]*backwardReader, error) {
	readers := make([]*backwardReader, len(spans))
	cursors := strings.Split(cursor, ".")
	for i, span := range spans {
		if cursor != "" {
			offset, err := strconv.ParseUint(cursors[min(i, len(cursors)-1)], 10, 63)
			if err != nil || len(cursors) != len(spans) {
				return nil, ErrBadCursor
			}
			span.End = min(span.End, int64(offset))
		}
		readers[i] = &backwardReader{unread: span, window: int64(limit), oldestSeen: math.MaxInt64}
	}
	return readers, nil
}

// readWindow reads the reader's next window, and sizes the following window by the bytes that this one had.
func (b *deadLetterSnapshot) readWindow(ctx context.Context, reader *backwardReader, f *Filter, withResolved bool, limit int) error {
	const windowBytes, headerBytes, growth = 4 << 20, 600, 16
	span := reader.unread
	weight := reader.window * headerBytes
	span.From.Offset = max(span.From.Offset, span.End-reader.window)
	reader.oldestSeen = min(reader.oldestSeen, math.MaxInt64-1)
	if _, err := b.o.store.ScanDeadLetters(ctx, span, func(stored *dlq.StoredLetter) bool {
		if stored.Record != nil {
			weight += stored.Record.Size()
		}
		reader.oldestSeen = min(reader.oldestSeen, stored.Written)
		picked := slices.Collect(b.pickFrom(stored, f))
		if len(picked) == 0 {
			return true
		}
		// A cursor cannot point into a dead letter, so of a lost range that has been split only the last part is shown.
		if letter := picked[len(picked)-1]; withResolved || !letter.Resolved() {
			if r := stored.Record; r != nil {
				stored.Record = &dlq.Record{ID: r.ID, Key: keyPreview(r.Key)}
			}
			if len(reader.found) == limit { // the oldest is left for a later window
				span.From.Offset = reader.found[0].At.Offset + 1
				reader.found = reader.found[1:]
			}
			reader.found = append(reader.found, letter)
		}
		return true
	}); err != nil {
		return err
	}
	slices.Reverse(reader.found)
	reader.unread.End = span.From.Offset
	reader.window = max(min(growth*reader.window, reader.window*windowBytes/weight), 1)
	return nil
}

// keyPreview keeps one byte more than is shown, which tells that there is more.
func keyPreview(key []byte) []byte { return bytes.Clone(key[:min(len(key), MaxKeyPreview+1)]) }
