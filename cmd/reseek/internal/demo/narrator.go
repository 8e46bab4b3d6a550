package demo

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/dlq"
)

// narrator puts into words what the shop answered and what the connector
// stored. It knows nothing of the script, so a user's own records are told alike.
type narrator struct {
	screen *screen

	mu     sync.Mutex
	source *topicReader
	orders map[dlq.ID]*orderState // until each is finished and has no reference
	tally  tally
	err    error // the first failure to read the source topic
}

// orderState is how far one order has come.
type orderState struct {
	key          string
	hasReference bool
	finished     bool // delivered or dead-lettered
}

type tally struct{ orders, delivered, retried, deadLettered int }

func newNarrator(screen *screen, source *topicReader) *narrator {
	return &narrator{screen: screen, source: source, orders: map[dlq.ID]*orderState{}}
}

// readSource learns of the orders produced so far. The caller holds mu.
func (n *narrator) readSource() {
	n.err = cmp.Or(n.err, n.source.catchUp(func(r *kgo.Record) {
		n.orders[dlq.Partition{Topic: r.Topic, Number: r.Partition}.At(r.Offset)] = &orderState{key: string(r.Key)}
		n.tally.orders++
	}))
}

// withOrder calls tell with the order that id names. An order is forgotten once it is finished
// and has no reference, so a repeated delivery is not counted twice.
func (n *narrator) withOrder(id dlq.ID, tell func(o *orderState, say func(label, string))) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.readSource()
	o := n.orders[id]
	if o == nil {
		return
	}
	tell(o, func(l label, detail string) { n.screen.orderRow(id, o.key, l, detail) })
	if o.finished && !o.hasReference {
		delete(n.orders, id)
	}
}

// narrateAnswer tells of one of the shop's answers.
func (n *narrator) narrateAnswer(a answer) {
	n.withOrder(a.id, func(o *orderState, say func(label, string)) {
		switch {
		case o.finished:
		case a.status >= http.StatusInternalServerError:
			say(failed, fmt.Sprintf("%d %s", a.status, a.body))
		case a.status != http.StatusOK:
			say(rejected, fmt.Sprintf("%d %s", a.status, a.body))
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

func (n *narrator) howDelivered(a answer, o *orderState) string {
	if a.attempt > 1 {
		return fmt.Sprintf("200 the retry succeeded, on attempt %d", a.attempt)
	}
	if o.hasReference {
		return "200 in its turn: the key keeps order"
	}
	if passed, ok := n.firstWithReference(a.id, func(other *orderState) bool { return other.key != o.key }); ok {
		return fmt.Sprintf("200 another key: it passes %s", passed)
	}
	return "200"
}

// firstWithReference finds the earliest order before id that has an open reference and that matches.
func (n *narrator) firstWithReference(id dlq.ID, matches func(*orderState) bool) (dlq.ID, bool) {
	first := id
	for other, o := range n.orders {
		if o.hasReference && !o.finished && other.Offset < first.Offset && matches(o) {
			first = other
		}
	}
	return first, first != id
}

// storageNarrator returns a function that tells of a record in the reference or the dead-letter topic.
func (n *narrator) storageNarrator(referenceTopic string) func(*kgo.Record) {
	return func(r *kgo.Record) {
		if r.Topic == referenceTopic {
			n.narrateReference(r)
		} else {
			n.narrateDeadLetter(r)
		}
	}
}

func (n *narrator) narrateReference(r *kgo.Record) {
	id, err := dlq.ParseID(string(r.Key))
	if err != nil {
		return // a control record
	}
	n.withOrder(id, func(o *orderState, say func(label, string)) {
		hadReference := o.hasReference
		o.hasReference = r.Value != nil
		if !o.hasReference {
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
			say(retrying, fmt.Sprintf("in %s, when it is read from Kafka again", wait))
		case ref.State == dlq.Waiting && !hadReference:
			if ahead, ok := n.firstWithReference(id, func(other *orderState) bool { return other.key == o.key }); ok {
				say(waiting, fmt.Sprintf("behind %s, which has its key", ahead))
			}
		}
	})
}

func (n *narrator) narrateDeadLetter(r *kgo.Record) {
	headers := map[string]string{} // reseek's come last, so they win over the record's own
	for _, h := range r.Headers {
		headers[h.Key] = string(h.Value)
	}
	id, err := dlq.ParseID(headers["reseek.id"])
	if err != nil {
		return // not written by reseek
	}
	n.withOrder(id, func(o *orderState, say func(label, string)) {
		if !o.finished {
			say(deadLettered, "kept whole in "+r.Topic)
			o.finished = true
			n.tally.deadLettered++
		}
	})
}

// awaitAllFinished waits until every order so far is finished and has no reference, or until ctx ends.
func (n *narrator) awaitAllFinished(ctx context.Context) {
	await(ctx, func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.readSource()
		return len(n.orders) == 0
	})
}

func (n *narrator) finalTally() (tally, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.readSource()
	return n.tally, n.err
}
