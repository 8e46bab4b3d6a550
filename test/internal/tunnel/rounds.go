package tunnel

import (
	"encoding/binary"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Rounds is a proxy for Kafka without TLS. It counts the round trips which a client makes one after another, without the wait
// of a slow link. It holds back every answer until neither side has more to do, and then passes them on together. That is one round.
//
// Silence does not show that a side is done, since a busy machine silences it too. So a round also waits for the
// answers that the broker owes, and for the client to rest.
type Rounds struct {
	*Proxy
	tb testing.TB

	mu     sync.Mutex
	conns  []*roundsConn
	held   []heldAnswer
	active bool // a request or an answer has come since the last look
	count  int
}

// roundsConn is one connection through a Rounds, whose mutex guards it.
type roundsConn struct {
	unanswered []kmsg.Key // oldest first
}

type heldAnswer struct {
	client io.Writer
	frame  []byte
}

// NewRounds starts a proxy that lasts as long as the test. It passes no answer on until Run is called.
func NewRounds(tb testing.TB) *Rounds {
	tb.Helper()
	r := &Rounds{tb: tb}
	r.Proxy = startBothWays(tb, r.connect)
	return r
}

// Run ends one round after another, in the background. clientBusy reports whether the client still has work to do.
func (r *Rounds) Run(clientBusy func() bool) {
	go func() {
		const quiet = 15 * time.Millisecond
		for r.tb.Context().Err() == nil {
			time.Sleep(quiet)
			for _, answer := range r.endRound(clientBusy()) {
				_, _ = answer.client.Write(answer.frame) // the client may have hung up
			}
		}
	}()
}

// Count returns the number of rounds so far.
func (r *Rounds) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.count
}

func (r *Rounds) connect() (requests, answers relay) {
	conn := &roundsConn{}
	r.change(func() { r.conns = append(r.conns, conn) })
	requests = func(server io.Writer, client io.Reader) {
		for frame := readFrame(client); frame != nil; frame = readFrame(client) {
			key := kmsg.Key(binary.BigEndian.Uint16(frame[sizeBytes:]))
			r.change(func() { conn.unanswered = append(conn.unanswered, key) })
			_, _ = server.Write(frame) // if the broker has hung up, the other direction notices
		}
	}
	answers = func(client io.Writer, server io.Reader) {
		for frame := readFrame(server); frame != nil; frame = readFrame(server) {
			r.change(func() {
				conn.unanswered = conn.unanswered[1:]
				r.held = append(r.held, heldAnswer{client, frame})
			})
		}
		r.change(func() { r.conns = slices.DeleteFunc(r.conns, func(c *roundsConn) bool { return c == conn }) })
	}
	return requests, answers
}

// change runs f under the mutex, and keeps the present round from ending at the next look.
func (r *Rounds) change(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = true
	f()
}

// endRound returns the answers to pass on, which are none unless both sides are done.
func (r *Rounds) endRound(clientBusy bool) []heldAnswer {
	r.mu.Lock()
	defer r.mu.Unlock()
	wasActive := r.active
	r.active = clientBusy // what it sends last may not have been read yet at the next look
	if wasActive || clientBusy || len(r.held) == 0 || slices.ContainsFunc(r.conns, (*roundsConn).isOwedAnswer) {
		return nil
	}
	answers := r.held
	r.held = nil
	r.count++
	return answers
}

// isOwedAnswer reports whether the broker is working on a request, and not just holding one that waits for others.
func (c *roundsConn) isOwedAnswer() bool {
	return len(c.unanswered) > 0 && !slices.Contains([]kmsg.Key{kmsg.Fetch, kmsg.JoinGroup, kmsg.SyncGroup}, c.unanswered[0])
}

const sizeBytes = 4

// readFrame returns one request or answer, with the size that it begins with. It returns nil once the sender has hung up.
func readFrame(from io.Reader) []byte {
	frame := make([]byte, sizeBytes)
	if _, err := io.ReadFull(from, frame); err != nil {
		return nil
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	if _, err := io.ReadFull(from, frame[sizeBytes:]); err != nil {
		return nil
	}
	return frame
}
