package partition

import (
	"slices"
	"time"

	"reseek/connector/internal/wait"
	"reseek/dlq"
)

const (
	sizeCheckInterval = 500 * time.Millisecond
	sampleBytes       = 64 << 10
	firstSamples      = 16
)

// sizeLimit returns the partition's retention.bytes, or 0 if it has none or has nothing unfinished that retention could
// remove.
func (o *Owner) sizeLimit() int64 {
	if !o.unfinished.Load() {
		return 0
	}
	return o.opts.Sources.Source(o.partition.Topic).RetentionBytes
}

// watchLogSize keeps core.Source.SizeRiskBelow up to date, for as long as the partition has a sizeLimit. Kafka tells a log's
// size only to cluster administrators, so the size is estimated from a sample of each new stretch of the log.
func (o *Owner) watchLogSize() {
	defer o.watchingSize.Store(false)
	var log stretches
	for wait.Tick(o.reading, sizeCheckInterval) {
		limit := o.sizeLimit()
		if limit == 0 {
			o.setSizeRiskBelow(0)
			return
		}
		err := o.opts.Retry.Forever(o.reading, "cannot measure the source topic", func() error { return o.measure(&log, limit) })
		if err != nil {
			return
		}
		o.setSizeRiskBelow(log.trim(limit / 2))
	}
}

func (o *Owner) setSizeRiskBelow(offset int64) {
	if o.sizeRiskBelow.Swap(offset) != offset {
		o.onLoop(o.UpdateSource)
	}
}

func (o *Owner) measure(log *stretches, limit int64) error {
	from, end, err := o.opts.Cluster.Bounds(o.reading, o.partition)
	if err != nil {
		return err
	}
	samples := int64(firstSamples)
	if n := len(*log); n > 0 {
		from, samples = max(from, (*log)[n-1].end), 2
	}
	for step := max((end-from+samples-1)/samples, 1); from < end; from += step {
		next := min(from+step, end)
		page, err := o.opts.Cluster.Fetch(o.reading, dlq.Position{Partition: o.partition, TopicID: o.topicID, Offset: (from + next) / 2}, sampleBytes)
		if err != nil {
			return err
		}
		if !page.More() {
			return nil // behind an open transaction; the next round gets it
		}
		log.add(stretch{start: from, end: next, bytes: page.Density() * float64(next-from)}, limit)
	}
	return nil
}

// stretches are the newest parts of a log, oldest first.
type stretches []stretch

type stretch struct {
	start, end int64
	bytes      float64
}

// add appends a stretch. It merges small ones, so that a few hundred cover the size limit.
func (s *stretches) add(next stretch, limit int64) {
	if n := len(*s); n > 0 && (*s)[n-1].bytes+next.bytes < float64(limit)/256 {
		(*s)[n-1].end = next.end
		(*s)[n-1].bytes += next.bytes
		return
	}
	*s = append(*s, next)
}

// trim returns the offset after which size bytes have been written, or 0. It removes the stretches before that offset.
func (s *stretches) trim(size int64) int64 {
	left := float64(size)
	for i, part := range slices.Backward(*s) {
		if part.bytes >= left {
			*s = (*s)[i:]
			return part.end - int64(float64(part.end-part.start)*left/part.bytes)
		}
		left -= part.bytes
	}
	return 0
}
