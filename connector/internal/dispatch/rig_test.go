package dispatch

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/sink"
	"reseek/dlq"
)

const dawn dlq.Time = 1_800_000_000_000

var (
	topicID = dlq.TopicID{1}
	orders  = dlq.Partition{Topic: "orders"}

	ok          = sink.Outcome{Result: sink.Delivered, Status: 200}
	failed      = sink.Outcome{Result: sink.Failed, Status: 500}
	unavailable = sink.Outcome{Result: sink.Unavailable, Status: 503}
	unreachable = sink.Outcome{Result: sink.Unreachable, Cause: "connection refused"}
	rejected    = sink.Outcome{Result: sink.Rejected, Status: 422}
)

// rig is an instance with a Kafka that answers at once, unless it is told to stall.
// Stories about one partition use the first, which is embedded.
type rig struct {
	*testing.T
	*rigPartition
	settings   config.Connector
	thresholds Thresholds
	routes     Routes
	source     core.Source
	partitions []*rigPartition
	now        dlq.Time
	in         *Dispatcher
	epoch      int64

	letters   []dlq.DeadLetter
	peak      int // the most references that were open at once
	opened    int // and how many there were in all
	attempts  int // the most that any reference has had
	seeks     int
	fetched   int  // records that seeks have read, if Kafka keeps them in batches of 100
	scanned   int  // records
	stalled   bool // Kafka acknowledges no write
	seeksHang bool
	inFlight  map[int64]*Request // by the first offset in each
	sent      []int64
	sizes     []int // of the requests

	lettersHang bool  // Kafka acknowledges no dead letter
	gapEpoch    int32 // the leader epoch of the offsets that hold no record

	target  func(*dlq.Record) sink.Outcome // answers by itself, if set
	latency func() time.Duration           // of the answer just given; without it there is none
	answers []pendingAnswer                // soonest first
}

// rigPartition is what Kafka holds of one partition.
type rigPartition struct {
	id     dlq.Partition
	p      *core.Partition
	log    []*dlq.Record
	ledger *dlq.Ledger
	commit dlq.Commit
	copies map[int64]bool
	writes []dlq.Write
	read   *core.Read

	scan     *core.Scan // which takes time, since that is when backlogs come to share one
	scanEnds dlq.Time
}

type pendingAnswer struct {
	at       dlq.Time
	request  *Request
	outcomes []sink.Outcome
}

func newRig(t *testing.T, configure func(*rig)) *rig {
	r := &rig{T: t, now: dawn, thresholds: Defaults()}
	r.settings = config.Connector{
		Ordering: config.OrderKey, Concurrency: 64, MaxBufferBytes: 32 << 20, OnNull: config.NullSend,
		Retry: config.Retry{
			MaxAttempts: 3, Backoff: time.Second, MaxBackoff: time.Minute, MaxRetryAfter: time.Hour,
			OnExhausted: config.DeadLetter, OnRejected: config.DeadLetter, MaxReferences: 200_000, MaxRescueBytes: 1 << 30,
		},
	}
	r.growTo(1)
	r.rigPartition = r.partitions[0]
	if configure != nil {
		configure(r)
	}
	r.restart()
	return r
}

// growTo adds partitions, which the next restart takes over.
func (r *rig) growTo(partitions int) {
	for number := len(r.partitions); number < partitions; number++ {
		r.partitions = append(r.partitions, &rigPartition{
			id:     dlq.Partition{Topic: orders.Topic, Number: int32(number)},
			ledger: dlq.NewLedger(), commit: dlq.Commit{TopicID: topicID}, copies: map[int64]bool{},
		})
	}
}

// restart is a crash, and a new owner.
func (r *rig) restart() {
	r.in, r.inFlight, r.answers = New(&r.settings, r.thresholds, rand.New(rand.NewPCG(1, 1)), r.now), map[int64]*Request{}, nil
	r.in.Renew(dawn.Add(1000 * time.Hour))
	r.in.AllowBacklogs(true)
	if r.routes != nil {
		r.in.SetRoutes(r.routes)
	}
	r.epoch++
	for _, part := range r.partitions {
		part.read, part.writes, part.scan = nil, nil, nil
		backlogs, _ := part.ledger.Backlogs()
		part.p = r.in.Add(core.Takeover{
			Partition: part.id, Commit: part.commit, Ledger: part.ledger, Source: r.source, Epoch: r.epoch, Backlogs: backlogs,
		})
	}
	r.runUntilIdle()
}

// produce appends a record for each key, to the partition that the key hashes to. "-" is a null key, and "k!" has a null value.
func (r *rig) produce(keys ...string) {
	for _, key := range keys {
		key, null := strings.CutSuffix(key, "!")
		part := r.partitions[dlq.HashKey([]byte(key))%uint64(len(r.partitions))]
		record := &dlq.Record{ID: part.id.At(int64(len(part.log))), TopicID: topicID, Timestamp: r.now, Value: []byte("value")}
		if null {
			record.Value = nil
		}
		if key != "-" {
			record.Key = []byte(key)
		}
		part.log = append(part.log, record)
	}
	r.runUntilIdle()
}

// unfinished returns how many records are unread, or have a reference.
func (r *rig) unfinished() (n int) {
	for _, part := range r.partitions {
		n += len(part.log) - int(part.commit.Offset) + len(part.ledger.Open)
	}
	return n
}

// keys returns n keys that cycle through distinct ones.
func keys(prefix string, n, distinct int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprint(prefix, i%distinct)
	}
	return all
}

// answer answers the request that begins with offset: as a whole, or with an outcome for each item.
func (r *rig) answer(offset int64, outcomes ...sink.Outcome) {
	r.Helper()
	req, sent := r.inFlight[offset]
	if !sent {
		r.Fatalf("offset %d is not in flight: %s", offset, r)
	}
	delete(r.inFlight, offset)
	if len(outcomes) == 1 {
		outcomes = asAWhole(req, outcomes[0])
	}
	r.in.Answer(req, outcomes)
	r.runUntilIdle()
}

func asAWhole(req *Request, outcome sink.Outcome) []sink.Outcome {
	outcome.Shared = len(req.Items)
	return slices.Repeat([]sink.Outcome{outcome}, len(req.Items))
}

// answerBatch gives a batch the answer of its first record that the target does not take.
func (r *rig) answerBatch(req *Request) (outcome sink.Outcome) {
	for _, item := range req.Items {
		outcome = r.target(item.Record)
		if outcome.Result != sink.Delivered {
			break
		}
	}
	return outcome
}

func (r *rig) wait(d time.Duration) {
	for end := r.now.Add(d); r.now < end; {
		r.step(r.nextEvent(end))
	}
}

// nextEvent returns when something is next due, or end if that is sooner.
func (r *rig) nextEvent(end dlq.Time) dlq.Time {
	next := min(r.in.Wake(), end)
	if len(r.answers) > 0 {
		next = min(next, r.answers[0].at)
	}
	for _, part := range r.partitions {
		if part.scan != nil {
			next = min(next, part.scanEnds)
		}
	}
	return max(next, r.now+1)
}

func (r *rig) step(now dlq.Time) {
	r.now = now
	r.in.Advance(now)
	for len(r.answers) > 0 && r.answers[0].at <= now {
		r.in.Answer(r.answers[0].request, r.answers[0].outcomes)
		r.answers = r.answers[1:]
	}
	r.runUntilIdle()
}

// runUntilIdle runs the instance until it waits for the target or the clock.
func (r *rig) runUntilIdle() {
	for busy := true; busy; {
		busy = false
		for p, actions := range r.in.PlanActions() {
			r.act(r.partitions[slices.IndexFunc(r.partitions, func(part *rigPartition) bool { return part.p == p })], actions)
		}
		for _, part := range r.partitions {
			r.serveKafka(part)
		}
		var wave []*Request
		for req := r.in.StartRequest(); req != nil; req = r.in.StartRequest() {
			wave, busy = append(wave, req), true
		}
		for _, req := range wave {
			r.send(req)
		}
		busy = busy || slices.ContainsFunc(r.partitions, func(part *rigPartition) bool { return part.p.Changed() })
	}
}

func (r *rig) send(req *Request) {
	offset := req.Items[0].Record.ID.Offset
	r.sent, r.sizes = append(r.sent, offset), append(r.sizes, len(req.Items))
	if r.target == nil {
		r.inFlight[offset] = req
		return
	}
	outcomes := asAWhole(req, r.answerBatch(req))
	if r.latency == nil {
		r.in.Answer(req, outcomes)
		return
	}
	at := r.now.Add(r.latency())
	place := sort.Search(len(r.answers), func(i int) bool { return r.answers[i].at > at })
	r.answers = slices.Insert(r.answers, place, pendingAnswer{at, req, outcomes})
}

func (r *rig) act(part *rigPartition, a core.Actions) {
	for _, event := range a.Events {
		if event.Kind == core.IllegalMove {
			r.Fatalf("%v makes an illegal move %s", event.ID, event.Cause)
		}
	}
	part.read, part.writes = cmp.Or(a.Read, part.read), append(part.writes, a.Writes...)
	if a.Seek != nil && !r.seeksHang {
		r.seeks++
		part.p.SeekDone(r.seek(part, a.Seek))
	}
	if a.Scan != nil {
		part.scan, part.scanEnds = a.Scan, r.now.Add(20*time.Millisecond)
	}
	for _, letter := range a.DeadLetters {
		r.letters = append(r.letters, letter)
		if !r.lettersHang {
			part.p.DeadLettered(letter.ID.Offset, false)
		}
	}
	for _, record := range a.Copies {
		part.copies[record.ID.Offset] = true
		part.p.Copied(record.ID.Offset, dlq.Copy{Bytes: record.Size()}, false)
	}
	for _, c := range a.Removals {
		delete(part.copies, c.Offset)
		part.p.CopiesRemoved(c)
	}
}

// serveKafka answers the partition's read, writes and commit, where it can.
func (r *rig) serveKafka(part *rigPartition) {
	if read := part.read; read != nil && int(read.At.Offset) < len(part.log) {
		part.read = nil
		chunk := part.chunk(read)
		for _, record := range chunk.Records {
			chunk.Destinations = append(chunk.Destinations, r.destinationOf(record))
		}
		part.p.ReadDone(chunk)
	}
	if scan := part.scan; scan != nil && r.now >= part.scanEnds {
		for offset := scan.At.Offset; !scan.Done(); offset++ {
			r.scanned++
			if record := part.log[offset]; record != nil {
				scan.Add(record, r.destinationOf(record))
			} else {
				scan.Reach(offset+1, r.gapEpoch)
			}
		}
		part.scan = nil
		part.p.ScanDone()
	}
	if len(part.writes) > 0 && !r.stalled {
		for _, w := range part.writes {
			r.noteWrite(part, w)
			part.ledger.Apply(w.Change(part.id, 0))
		}
		open := 0
		for _, other := range r.partitions {
			open += len(other.ledger.Open)
		}
		part.writes, r.peak = nil, max(r.peak, open)
		part.p.WritesDone()
	}
	if commit := part.p.Commit(); commit != part.commit {
		part.commit = commit
		part.p.Committed(commit)
	}
}

func (r *rig) destinationOf(record *dlq.Record) string {
	if r.settings.Destinations.By == "" {
		return ""
	}
	return tenantOf(record)
}

func (r *rig) noteWrite(part *rigPartition, w dlq.Write) {
	if w.Reference == nil {
		return
	}
	r.attempts = max(r.attempts, int(w.Reference.Attempts))
	if part.ledger.Open[w.Offset] == nil {
		r.opened++
	}
}

// chunk returns up to 500 offsets, and like Kafka goes over the size that was asked for by one record.
func (part *rigPartition) chunk(read *core.Read) core.Chunk {
	chunk, room := core.Chunk{Next: read.At.Offset}, read.MaxBytes
	for ; int(chunk.Next) < len(part.log) && chunk.Next < read.At.Offset+500 && room >= 0; chunk.Next++ {
		if record := part.log[chunk.Next]; record != nil {
			chunk.Records, room = append(chunk.Records, record), room-record.Size()
		}
	}
	return chunk
}

func (r *rig) seek(part *rigPartition, seek *core.Seek) (found []dlq.Found) {
	room, last := seek.MaxBytes, int64(-1)
	for _, want := range slices.SortedFunc(slices.Values(seek.Wants), func(a, b dlq.Want) int { return cmp.Compare(a.Offset, b.Offset) }) {
		f := dlq.Found{Offset: want.Offset, Record: part.log[want.Offset]}
		if room <= 0 {
			break
		} else if f.Record != nil {
			room -= f.Record.Size()
		}
		if want.Offset/100 != last {
			last = want.Offset / 100
			r.fetched += 100
		}
		if f.Record == nil && want.Copy != nil {
			f.Record = &dlq.Record{ID: part.id.At(want.Offset)}
		} else if f.Record == nil {
			f.Absence = dlq.Skipped
		}
		found = append(found, f)
	}
	return found
}

// String is all that can be seen from outside, as in "sending 3; 0 retrying 1, 2 waiting 0; commit 3".
func (r *rig) String() string {
	var parts []string
	add := func(label string, items []string) {
		if len(items) > 0 {
			parts = append(parts, label+strings.Join(items, ", "))
		}
	}
	var sending, open, letters, copies []string
	for _, offset := range slices.Sorted(maps.Keys(r.inFlight)) {
		var offsets []string
		for _, item := range r.inFlight[offset].Items {
			offsets = append(offsets, fmt.Sprint(item.Record.ID.Offset))
		}
		sending = append(sending, strings.Join(offsets, "+"))
	}
	for _, offset := range slices.Sorted(maps.Keys(r.ledger.Open)) {
		open = append(open, fmt.Sprint(offset, " ", r.ledger.Open[offset].State, " ", r.ledger.Open[offset].Attempts))
	}
	for _, letter := range r.letters {
		letters = append(letters, fmt.Sprint(letter.ID.Offset, " ", letter.Reference.Reason))
	}
	for _, offset := range slices.Sorted(maps.Keys(r.copies)) {
		copies = append(copies, fmt.Sprint(offset))
	}
	add("sending ", sending)
	add("", open)
	add("dead ", letters)
	add("copied ", copies)
	return strings.Join(append(parts, fmt.Sprint("commit ", r.commit.Offset)), "; ")
}

func (r *rig) expect(want string) {
	r.Helper()
	if got := r.String(); got != want {
		r.Fatalf("\n got %s\nwant %s", got, want)
	}
}

type story struct {
	name      string
	configure func(*rig)
	tell      func(*rig)
}

func tellAll(t *testing.T, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) { s.tell(newRig(t, s.configure)) })
	}
}
