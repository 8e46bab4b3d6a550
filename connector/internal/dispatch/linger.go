package dispatch

import "reseek/dlq"

// linger times how long new records wait for a batch to fill. The time runs from when they were read. The records of a busy
// key may go one to a batch, and must not each wait again.
type linger struct {
	ends  dlq.Time // 0 while no record is waiting
	next  int64    // the offset after the last record that was read before ends
	below int64    // the records under this offset have waited long enough
	// used says that a batch has since been sent unfilled. When the consumer lags, every record has waited long enough. So
	// while several requests are in flight, whose answers will make more records ready, the next batch is left to fill.
	used bool
}

// startLinger runs as the reader gives s a record.
func (d *Dispatcher) startLinger(s *stream, offset int64) {
	if d.batch.MaxRecords == 1 || d.batch.Wait == 0 || s.WindowBytes() == 0 {
		return
	}
	d.endLingerIfDue(s)
	if s.linger.ends == 0 {
		s.linger.ends = d.now.Add(d.batch.Wait)
	}
	s.linger.next = offset + 1
}

func (d *Dispatcher) endLingerIfDue(s *stream) {
	switch left := s.linger.ends.Sub(d.now); {
	case s.linger.ends == 0:
	case left <= 0 || left > d.batch.Wait: // the latter if the clock was set back
		s.linger = linger{below: s.linger.next}
	default:
		d.wakeAt(s.to, s.linger.ends)
	}
}

// noteBatch runs when a batch has taken some of s's records.
func (s *stream) noteBatch(unfilled bool) {
	s.linger.used = s.linger.used || unfilled
	if s.WindowBytes() == 0 {
		s.linger.ends = 0
	}
}
