package partition

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"reseek/connector/internal/core"
	"reseek/connector/internal/stall"
	"reseek/dlq"
)

const minPageBytes = 8 << 10

// reader answers the core's reads of one source partition.
type reader struct {
	*Owner
	source    *dlq.SourceReader
	fetches   *stall.Call
	page      *dlq.Page // the last page fetched, which may have record batches left
	fetchedAt time.Time
	loan      loan  // for the last chunk
	lastBytes int64 // the memory that the last chunk took, with the rest of its page
}

// readSource is the goroutine that serves the core's reads, one at a time.
func (o *Owner) readSource() {
	r := reader{Owner: o, source: o.opts.Cluster.NewSourceReader(), fetches: o.opts.Stalls.Call(o.reading, stall.Fetch, o.partition)}
	defer r.loan.end()
	for {
		select {
		case <-o.reading.Done():
			return
		case read := <-o.reads:
			_ = o.opts.Retry.Forever(o.reading, "cannot read the source topic", func() error {
				err := r.fetches.Record(r.serveRead(read))
				if err != nil {
					r.page = nil
					o.intactAt.Store(-1) // where a fetch names its topic, an error is the only sign that the topic was recreated
				}
				return o.refreshIfTopicChanged(err)
			})
		}
	}
}

// serveRead fetches the records that a read asks for, and gives them to the core as a chunk.
func (r *reader) serveRead(read core.Read) error {
	var chunk core.Chunk
	for fits := false; !fits; {
		if err := r.borrowIfBehind(read); err != nil {
			return err
		}
		answered, err := r.findPage(read)
		if answered || err != nil {
			return err
		}
		chunk, fits, err = r.decode(read)
		if err != nil {
			return err
		}
	}

	// After a change of leader, the log may have been cut back and have grown past this position again.
	if read.LeaderEpoch >= 0 && chunk.LeaderEpoch != read.LeaderEpoch {
		end, err := r.opts.Cluster.EpochEnd(r.reading, r.partition, read.LeaderEpoch)
		if err != nil {
			return err
		}
		if end >= 0 && end < read.At.Offset {
			return r.answerCutBy(read, end)
		}
	}
	chunk.Destinations = r.opts.Namer.Names(chunk.Records)
	r.logEnd.Store(r.page.End)
	if int64(r.page.Bytes()) > read.Room { // what is left would outlast the loan
		r.page = nil
	}
	r.tellCore(func() { r.core.ReadDone(chunk) })
	return nil
}

// borrowIfBehind ends the last loan. If the last chunk needed one and the log has more records, it waits for another.
func (r *reader) borrowIfBehind(read core.Read) (err error) {
	r.loan.end()
	caughtUp := r.page != nil && read.At.Offset >= r.page.Stable
	if caughtUp || r.lastBytes <= read.Room {
		return nil
	}
	r.loan, err = r.lender.borrow(r.reading, r.lastBytes)
	return err
}

// findPage makes r.page a page that has records at the read's position. If it finds that the position is gone or the log was
// cut, it tells the core that instead, and reports true.
func (r *reader) findPage(read core.Read) (answered bool, err error) {
	for r.page == nil || r.page.Next != read.At || !r.page.More() {
		fetch := r.source.Fetch
		if r.page != nil && read.At.Offset >= r.page.Stable {
			fetch = r.source.Poll
			r.loan.end()
		}
		r.page = nil
		connections := r.opts.Cluster.Connections()
		if r.topicID.IsStandIn() && time.Since(r.fetchedAt) > leastRecreation {
			r.intactAt.Store(-1)
			fetch = r.source.Fetch // a poll would put off the check until a record comes
		}
		// Fetch less than is wanted, so that an uncompressed page fits in one chunk and need not be kept.
		page, err := fetch(r.reading, read.At, int32(min(max(read.MaxBytes*3/4, minPageBytes), dlq.MaxPageBytes)))
		if errors.Is(err, dlq.ErrOutOfRange) {
			return true, r.answerOutOfRange(read)
		}
		if err != nil {
			return false, err
		}
		r.fetchedAt = time.Now()
		if r.mayBeCut() {
			cut, err := r.findCut(read.Trail)
			if err != nil {
				return false, err
			}
			if cut != nil {
				r.answerTruncated(read, *cut)
				return true, nil
			}
		}
		r.intactAt.Store(connections)
		if !page.More() { // there is nothing to decode, and the poll that follows may last for ever
			_ = r.fetches.Record(nil)
		}
		r.page = page
	}
	return false, nil
}

// decode returns the page's next records. If they need a loan and none is free, it discards the page and reports false.
func (r *reader) decode(read core.Read) (chunk core.Chunk, fits bool, err error) {
	if r.page.Gap() {
		r.opts.Log.Limited(slog.LevelInfo, "empty offsets passed", slog.String("partition", r.partition.String()),
			slog.Int64("from", read.At.Offset), slog.Int64("to", r.page.Stable))
	}
	fits = r.reserveMemory(int64(r.page.Bytes()), read)
	if !fits {
		return chunk, false, nil
	}
	var size int64
	for r.page.More() && size <= read.MaxBytes {
		records, err := r.page.Records()
		if err != nil && r.page.Next == read.At {
			return chunk, false, err
		}
		for _, record := range records {
			size += record.Size()
		}
		chunk.Records = append(chunk.Records, records...)
	}
	r.page.Keep()
	chunk.Next, chunk.LeaderEpoch = r.page.Next.Offset, r.page.LeaderEpoch
	fits = r.reserveMemory(size+int64(r.page.Bytes()), read)
	return chunk, fits, nil
}

// reserveMemory makes sure that the partition's share or a loan covers so many bytes. If that would mean waiting, it discards
// the page and reports false.
func (r *reader) reserveMemory(bytes int64, read core.Read) bool {
	r.lastBytes = bytes
	if bytes <= read.Room || r.loan.covers(bytes) {
		return true
	}
	r.loan.end()
	r.loan = r.lender.tryBorrow(bytes)
	if !r.loan.covers(bytes) {
		r.page = nil
	}
	return r.page != nil
}

func (r *reader) answerOutOfRange(read core.Read) error {
	start, end, err := r.opts.Cluster.Bounds(r.reading, r.partition)
	switch {
	case err != nil:
		return err
	case read.At.Offset < start:
		r.tellCore(func() { r.core.ReadBelowLogStart(start) })
		return nil
	case read.At.Offset <= end:
		return fmt.Errorf("the bounds of %s changed during a read", r.partition)
	}
	if read.LeaderEpoch >= 0 {
		epochEnd, err := r.opts.Cluster.EpochEnd(r.reading, r.partition, read.LeaderEpoch)
		if err != nil {
			return err
		}
		if epochEnd >= 0 {
			end = min(end, epochEnd)
		}
	}
	return r.answerCutBy(read, end)
}

// answerCutBy tells the core of a cut at an offset that the log's end or its leader epochs show. The trail may show that the
// cut is lower, since a restored log can have grown again under an epoch that it had before.
func (r *reader) answerCutBy(read core.Read, offset int64) error {
	cut, err := r.findCut(read.Trail)
	if err != nil {
		return err
	}
	if cut == nil || cut.Resume > offset {
		cut = new(dlq.CutAt(offset))
	}
	r.answerTruncated(read, *cut)
	return nil
}

func (r *reader) answerTruncated(read core.Read, cut dlq.Cut) {
	r.opts.Log.Limited(slog.LevelError, "source log truncated", slog.String("partition", r.partition.String()),
		slog.Int64("from", read.At.Offset), slog.Int64("to", cut.Resume))
	r.page = nil
	end := r.logEnd.Swap(0)
	r.tellCore(func() { r.core.Truncated(cut, end) })
}

// tellCore gives the core an answer, unless it has meanwhile been told that the topic is gone.
func (r *reader) tellCore(answer func()) {
	r.onLoop(func() {
		if !r.deleted {
			answer()
		}
	})
}
