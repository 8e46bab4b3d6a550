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

// ErrBadCursor reports a cursor that no page of this list gave.
var ErrBadCursor = errors.New("the cursor is not from this list, or the topic has changed since; start from the first page")

// MaxKeyPreview is how much of a record's key a page keeps.
const MaxKeyPreview = 256

// DeadLetterPage is a stretch of the dead letters, newest first. Of a payload, its letters keep only the start of the key.
type DeadLetterPage struct {
	Letters []DeadLetter
	Next    string // the cursor of what follows; empty at the end
	Progress
}

// backwardReader reads one partition of the dead-letter topic backwards.
type backwardReader struct {
	unread   dlq.Span
	window   int64
	found    []DeadLetter // newest first
	oldestSeen dlq.Time // no letter in unread is taken to be newer
}

// newest is the latest time that the lane's next letter can have.
func (l *backwardReader) newest() dlq.Time {
	if len(l.found) > 0 {
		return l.found[0].Written
	}
	return l.oldestSeen
}

// cursor is the offset below which nothing has been put on a page.
func (l *backwardReader) cursor() int64 {
	if len(l.found) > 0 {
		return l.found[0].At.Offset + 1
	}
	return max(l.unread.End, l.unread.From.Offset)
}

func (l *backwardReader) isDone() bool { return l.cursor() == l.unread.From.Offset }

// PageOfDeadLetters returns up to limit letters that f picks, from a cursor on. It reads only as far as it must,
// and no longer than the operator's patience, so a page can be short, or empty, and still have a next.
func (o *Operator) PageOfDeadLetters(ctx context.Context, f Filter, withResolved bool, cursor string, limit int) (DeadLetterPage, error) {
	var page DeadLetterPage
	box, err := o.readDeadLetters(ctx, nil)
	if err != nil {
		return page, err
	}
	lanes, err := readersAt(cursor, box.spans, limit)
	if err != nil {
		return page, err
	}
	shown, began := map[int64]bool{}, time.Now()
	for len(page.Letters) < limit {
		open := slices.DeleteFunc(slices.Clone(lanes), (*backwardReader).isDone)
		if len(open) == 0 {
			break
		}
		l := slices.MaxFunc(open, func(a, b *backwardReader) int { return cmp.Compare(a.newest(), b.newest()) })
		if len(l.found) > 0 {
			if next := l.found[0]; !shown[next.repeatKey] { // else a crash repeated it
				shown[next.repeatKey], page.Letters = true, append(page.Letters, next)
			}
			l.found = l.found[1:]
			continue
		}
		// A lane's first read may move no cursor, so patience cannot end on it.
		first := l.oldestSeen == math.MaxInt64
		if err := box.readWindow(ctx, l, &f, withResolved, limit); err != nil {
			return page, err
		}
		if !first && o.MaxReadTime > 0 && time.Since(began) > o.MaxReadTime {
			break
		}
	}

	rests := make([]string, len(lanes))
	for i, l := range lanes {
		rests[i] = strconv.FormatInt(l.cursor(), 10)
		page.Done += box.spans[i].End - l.cursor()
		page.Total += box.spans[i].End - l.unread.From.Offset
	}
	if page.Done < page.Total {
		page.Next = strings.Join(rests, ".")
	}
	return page, nil
}

func readersAt(cursor string, spans []dlq.Span, limit int) ([]*backwardReader, error) {
	lanes := make([]*backwardReader, len(spans))
	rests := strings.Split(cursor, ".")
	for i, span := range spans {
		if cursor != "" {
			rest, err := strconv.ParseUint(rests[min(i, len(rests)-1)], 10, 63)
			if err != nil || len(rests) != len(spans) {
				return nil, ErrBadCursor
			}
			span.End = min(span.End, int64(rest))
		}
		lanes[i] = &backwardReader{unread: span, window: int64(limit), oldestSeen: math.MaxInt64}
	}
	return lanes, nil
}

// readWindow reads the lane's next window, and sizes the one after by what its letters weighed.
func (b *deadLetterSnapshot) readWindow(ctx context.Context, l *backwardReader, f *Filter, withResolved bool, limit int) error {
	const windowBytes, headerBytes, growth = 4 << 20, 600, 16
	span, weight := l.unread, l.window*headerBytes
	span.From.Offset = max(span.From.Offset, span.End-l.window)
	l.oldestSeen = min(l.oldestSeen, math.MaxInt64-1)
	if _, err := b.o.store.ScanDeadLetters(ctx, span, func(stored *dlq.StoredLetter) bool {
		if stored.Record != nil {
			weight += stored.Record.Size()
		}
		l.oldestSeen = min(l.oldestSeen, stored.Written)
		picked := slices.Collect(b.pickFrom(stored, f))
		if len(picked) == 0 {
			return true
		}
		// A cursor cannot point into a dead letter, so of a lost range that has been split only the last part is shown.
		if letter := picked[len(picked)-1]; withResolved || !letter.Resolved() {
			if r := stored.Record; r != nil {
				stored.Record = &dlq.Record{ID: r.ID, Key: keyPreview(r.Key)}
			}
			if len(l.found) == limit { // the oldest is left for a later window
				span.From.Offset, l.found = l.found[0].At.Offset+1, l.found[1:]
			}
			l.found = append(l.found, letter)
		}
		return true
	}); err != nil {
		return err
	}
	slices.Reverse(l.found)
	l.unread.End, l.window = span.From.Offset, max(min(growth*l.window, l.window*windowBytes/weight), 1)
	return nil
}

// keyPreview keeps one byte more than is shown, which tells that there is more.
func keyPreview(key []byte) []byte { return bytes.Clone(key[:min(len(key), MaxKeyPreview+1)]) }
