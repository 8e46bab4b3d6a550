package core

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"reseek/config"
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

// rig is one partition with a Kafka that answers at once, unless it is told to stall.
type rig struct {
	*testing.T
	settings config.Connector
	source   Source
	now      dlq.Time
	in       *Instance
	p        *Partition

	log      []*dlq.Record
	ledger   *dlq.Ledger
	commit   dlq.Commit
	letters  []dlq.DeadLetter
	copies   map[int64]bool
	peak     int // the most references that were open at once
	seeks    int
	fetched  int  // records that seeks have read, if Kafka keeps them in batches of 100
	stalled  bool // Kafka acknowledges no write
	writes   []dlq.Write
	read     *Read
	inFlight map[int64]*Request // by the first offset in each
	sent     []int64
	target   func(*dlq.Record) sink.Outcome // answers at once, if set
}

func newRig(t *testing.T, configure func(*rig)) *rig {
	r := &rig{T: t, now: dawn, ledger: dlq.NewLedger(), commit: dlq.Commit{TopicID: topicID}, copies: map[int64]bool{}}
	r.settings = config.Connector{
		Ordering: config.OrderKey, Concurrency: 64, MaxBufferBytes: 32 << 20, OnNull: config.NullSend,
		Retry: config.Retry{
			MaxAttempts: 3, Backoff: time.Second, MaxBackoff: time.Minute, MaxRetryAfter: time.Hour,
			OnExhausted: config.DeadLetter, OnRejected: config.DeadLetter, MaxReferences: 200_000, MaxRescueBytes: 1 << 30,
		},
	}
	if configure != nil {
		configure(r)
	}
	r.restart()
	return r
}

// restart is a crash, and a new owner.
func (r *rig) restart() {
	r.in, r.inFlight, r.read, r.writes = NewInstance(&r.settings, rand.New(rand.NewPCG(1, 1)), r.now), map[int64]*Request{}, nil, nil
	r.in.Renew(dawn.Add(1000 * time.Hour))
	r.p = r.in.Add(Takeover{Partition: orders, Commit: r.commit, Ledger: r.ledger, Source: r.source})
	r.settle()
}

// produce appends a record for each key. "-" is a null key, and "k!" has a null value.
func (r *rig) produce(keys ...string) {
	for _, key := range keys {
		record := &dlq.Record{ID: orders.At(int64(len(r.log))), TopicID: topicID, Timestamp: r.now, Value: []byte("value")}
		key, null := strings.CutSuffix(key, "!")
		if null {
			record.Value = nil
		}
		if key != "-" {
			record.Key = []byte(key)
		}
		r.log = append(r.log, record)
	}
	r.settle()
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
	r.settle()
}

func asAWhole(req *Request, outcome sink.Outcome) []sink.Outcome {
	outcome.Shared = len(req.Items)
	return slices.Repeat([]sink.Outcome{outcome}, len(req.Items))
}

// judge gives a batch the answer of its first record that the target does not take.
func (r *rig) judge(req *Request) (outcome sink.Outcome) {
	for _, item := range req.Items {
		if outcome = r.target(item.Record); outcome.Result != sink.Delivered {
			break
		}
	}
	return outcome
}

func (r *rig) wait(d time.Duration) {
	for end := r.now.Add(d); r.now < end; {
		r.now = min(max(r.in.Wake(), r.now+1), end)
		r.in.Advance(r.now)
		r.settle()
	}
}

// settle runs the partition until it waits for the target or the clock.
func (r *rig) settle() {
	for busy := true; busy; {
		var a Actions
		a, busy = r.p.Take()
		r.act(a)
		if commit := r.p.Commit(); commit != r.commit {
			r.commit = commit
			r.p.Committed(commit)
		}
		var wave []*Request
		for req := r.in.Next(); req != nil; req = r.in.Next() {
			wave, r.sent, busy = append(wave, req), append(r.sent, req.Items[0].Record.ID.Offset), true
		}
		for _, req := range wave {
			if r.target != nil {
				r.in.Answer(req, asAWhole(req, r.judge(req)))
			} else {
				r.inFlight[req.Items[0].Record.ID.Offset] = req
			}
		}
		busy = busy || r.p.changed
	}
}

func (r *rig) act(a Actions) {
	for _, event := range a.Events {
		if event.Kind == IllegalMove {
			r.Fatalf("%v makes an illegal move %s", event.ID, event.Cause)
		}
	}
	if r.read = cmp.Or(a.Read, r.read); r.read != nil && int(r.read.At.Offset) < len(r.log) {
		rest := r.log[r.read.At.Offset:]
		rest = slices.Clone(rest[:min(len(rest), 500)])
		r.p.Read(Chunk{Next: r.read.At.Offset + int64(len(rest)), Records: slices.DeleteFunc(rest, func(r *dlq.Record) bool { return r == nil })})
		r.read = nil
	}
	if a.Seek != nil {
		r.seeks++
		r.p.Sought(r.seek(a.Seek))
	}
	for _, letter := range a.DeadLetters {
		r.letters = append(r.letters, letter)
		r.p.DeadLettered(letter.ID.Offset, false)
	}
	for _, record := range a.Copies {
		r.copies[record.ID.Offset] = true
		r.p.Copied(record.ID.Offset, dlq.Copy{Bytes: record.Size()}, false)
	}
	for _, c := range a.Removals {
		delete(r.copies, c.Offset)
		r.p.Removed(c)
	}
	if r.writes = append(r.writes, a.Writes...); len(r.writes) > 0 && !r.stalled {
		for _, w := range r.writes {
			r.ledger.Apply(w.Change(orders, 0))
		}
		r.writes, r.peak = nil, max(r.peak, len(r.ledger.Open))
		r.p.Written()
	}
}

func (r *rig) seek(seek *Seek) (found []dlq.Found) {
	room, last := seek.MaxBytes, int64(-1)
	for _, want := range slices.SortedFunc(slices.Values(seek.Wants), func(a, b dlq.Want) int { return cmp.Compare(a.Offset, b.Offset) }) {
		f := dlq.Found{Offset: want.Offset, Record: r.log[want.Offset]}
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
			f.Record = &dlq.Record{ID: orders.At(want.Offset)}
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
