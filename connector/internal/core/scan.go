package core

import "reseek/dlq"

// maxScanWants bounds how many backlogs share a scan, and so how many writes follow the scan.
const maxScanWants = 1024

// Scan asks for a stretch of the source partition to be searched for the records of some backlogs. The caller may use it on
// any one goroutine until it calls ScanDone, and may stop at any point.
type Scan struct {
	At     dlq.Position
	Trail  dlq.Trail // which the log must still match once it has been searched
	Urgent bool      // the reader may be waiting for it

	wants      []*scanWant // the scan is done when the first has found enough
	bySelector map[dlq.Selector]*scanWant
	below      int64
	skipNulls  bool

	next        int64 // every record below it has been seen
	leaderEpoch int32 // of the last record seen, or -1
	timestamp   dlq.Time
	logStart    int64
	latestEpoch int32 // the highest leader epoch below next, including record batches with no committed record
	distrusted  bool
}

// scanWant is what one backlog needs of a scan.
type scanWant struct {
	backlog     *backlog // for the partition's use only
	from, below int64
	limit       int  // the most records to take out; one more is looked for, to be the backlog's new first record
	toSend      int  // how many are taken out to be sent; the rest up to limit are taken only if they need copies
	optional    bool // it joins another backlog's scan, but is not yet worth its own
	matches     []match
}

type match struct {
	offset int64
	bytes  int64
	ref    dlq.Reference
}

func newScan(at dlq.Position, wants []*scanWant, skipNulls bool) *Scan {
	s := &Scan{
		At: at, wants: wants, bySelector: make(map[dlq.Selector]*scanWant, len(wants)),
		skipNulls: skipNulls, next: at.Offset, leaderEpoch: -1, latestEpoch: -1,
	}
	for _, want := range wants {
		s.bySelector[want.backlog.Selector] = want
		s.below = max(s.below, want.below)
	}
	return s
}

// Done reports whether there is no need to read on.
func (s *Scan) Done() bool { return s.next >= s.below || s.wants[0].full() || s.logStart > s.next }

func (w *scanWant) full() bool { return len(w.matches) > w.limit }

// Add takes the next record of the log, with its destination.
func (s *Scan) Add(r *dlq.Record, destination string) {
	offset := r.ID.Offset
	s.Reach(offset, -1)
	if s.Done() {
		return
	}
	s.next, s.leaderEpoch, s.timestamp = offset+1, r.LeaderEpoch, r.Timestamp
	if r.Value == nil && s.skipNulls {
		return
	}
	s.bySelector[dlq.Selector{Destination: destination}].add(r)
	if r.Key != nil {
		s.bySelector[dlq.Selector{Destination: destination, KeyHash: dlq.HashKey(r.Key)}].add(r)
	}
}

func (w *scanWant) add(r *dlq.Record) {
	if w != nil && r.ID.Offset >= w.from && !w.full() {
		w.matches = append(w.matches, match{offset: r.ID.Offset, bytes: r.Size(), ref: dlq.Refer(r)})
	}
}

// Reach says that every record below an offset has been added, and gives the leader epoch of the batch that ends there, or -1.
// If a truncated log has grown again by nothing but markers and aborted records, only that epoch shows it.
func (s *Scan) Reach(offset int64, leaderEpoch int32) {
	if s.Done() {
		return
	}
	s.next = max(s.next, min(offset, s.below))
	if offset <= s.below {
		s.latestEpoch = max(s.latestEpoch, leaderEpoch)
	}
}

// NoteLogStart says that retention has moved the start of the log past the scan's position.
func (s *Scan) NoteLogStart(logStart int64) {
	if s.next == s.At.Offset { // otherwise the next scan finds that out, once the records found so far have references
		s.logStart = logStart
	}
}

// Distrust says that the log does not match the Trail, or could not be compared with it. What was added then counts for nothing.
func (s *Scan) Distrust() { s.distrusted = true }
