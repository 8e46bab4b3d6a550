package demo

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/dlq"
)

// narrator puts into words what the endpoint answered and what the connector
// stored. It knows nothing of the story, so a user's own records are told alike.
type narrator struct {
	screen *screen

	mu     sync.Mutex
	source *follower
	orders map[dlq.ID]*progress // until each is finished and has no reference
	tally  tally
	err    error // the first failure to read the source topic
}

// progress is how far one order has come.
type progress struct {
	key        string
	referenced bool
	finished   bool // delivered or dead-lettered
}

type tally struct{ orders, delivered, retried, deadLettered int }

func newNarrator(screen *screen, source *follower) *narrator {
	return &narrator{screen: screen, source: source, orders: map[dlq.ID]*progress{}}
}

// readSource learns of the orders produced so far. The caller holds mu.
func (n *narrator) readSource() {
	n.err = cmp.Or(n.err, n.source.catchUp(func(r *kgo.Record) {
		n.orders[dlq.Partition{Topic: r.Topic, Number: r.Partition}.At(r.Offset)] = &progress{key: string(r.Key)}
		n.tally.orders++
	}))
}

// about calls tell with the order that id names. An order that is over has no
// more to tell, so a repeated delivery is not counted twice.
func (n *narrator) about(id dlq.ID, tell func(o *progress, say func(verdict, string))) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.readSource()
	o := n.orders[id]
	if o == nil {
		return
	}
	tell(o, func(v verdict, detail string) { n.screen.event(id, o.key, v, detail) })
	if o.finished && !o.referenced {
		delete(n.orders, id)
	}
}

// answered tells of one of the endpoint's answers.
func (n *narrator) answered(a answer) {
	n.about(a.id, func(o *progress, say func(verdict, string)) {
		switch {
		case o.finished:
		case a.status >= http.StatusInternalServerError:
			say(failed, fmt.Sprintf("%d %s", a.status, a.complaint))
		case a.status != http.StatusOK:
			say(rejected, fmt.Sprintf("%d %s", a.status, a.complaint))
		default:
			say(delivered, n.howDelivered(a, o))
			o.finished = true
			n.tally.delivered++
			if a.attempt > 1 {
				n.tally.retried++
			}
		}
	})
}

func (n *narrator) howDelivered(a answer, o *progress) string {
	if a.attempt > 1 {
		return fmt.Sprintf("200 the retry succeeded, on attempt %d", a.attempt)
	}
	if o.referenced {
		return "200 in its turn: the key keeps order"
	}
	if stuck, ok := n.firstStuck(a.id, func(other *progress) bool { return other.key != o.key }); ok {
		return fmt.Sprintf("200 another key: it passes %s", stuck)
	}
	return "200"
}

// firstStuck finds the earliest order before id that has an open reference and fits.
func (n *narrator) firstStuck(id dlq.ID, fits func(*progress) bool) (dlq.ID, bool) {
	first := id
	for other, o := range n.orders {
		if o.referenced && !o.finished && other.Offset < first.Offset && fits(o) {
			first = other
		}
	}
	return first, first != id
}

// stored returns a function that tells of a record in the reference or the dead-letter topic.
func (n *narrator) stored(referenceTopic string) func(*kgo.Record) {
	return func(r *kgo.Record) {
		if r.Topic == referenceTopic {
			n.reference(r)
		} else {
			n.deadLetter(r)
		}
	}
}

func (n *narrator) reference(r *kgo.Record) {
	id, err := dlq.ParseID(string(r.Key))
	if err != nil {
		return // a control record
	}
	n.about(id, func(o *progress, say func(verdict, string)) {
		known := o.referenced
		if o.referenced = r.Value != nil; !o.referenced {
			say(cleared, "a tombstone ends its reference")
			return
		}
		ref, err := dlq.DecodeReference(r.Value)
		if err != nil || o.finished {
			return
		}
		switch {
		case ref.State == dlq.Retrying && ref.Attempts > 0:
			wait := max(ref.Next.Std().Sub(r.Timestamp), 0).Round(100 * time.Millisecond)
			say(retrying, fmt.Sprintf("in %s, from a reference, not a copy", wait))
		case ref.State == dlq.Waiting && !known:
			if ahead, ok := n.firstStuck(id, func(other *progress) bool { return other.key == o.key }); ok {
				say(waiting, fmt.Sprintf("behind %s, which has its key", ahead))
			}
		}
	})
}

func (n *narrator) deadLetter(r *kgo.Record) {
	headers := map[string]string{} // reseek's come last, so they win over the record's own
	for _, h := range r.Headers {
		headers[h.Key] = string(h.Value)
	}
	id, err := dlq.ParseID(headers["reseek.id"])
	if err != nil {
		return // not written by reseek
	}
	n.about(id, func(o *progress, say func(verdict, string)) {
		if !o.finished {
			say(deadLettered, "kept whole in "+r.Topic)
			o.finished = true
			n.tally.deadLettered++
		}
	})
}

// settled reports whether every order so far is finished and has no reference.
func (n *narrator) settled() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.readSource()
	return len(n.orders) == 0
}

func (n *narrator) finalTally() (tally, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.readSource()
	return n.tally, n.err
}
