package tunnel

import (
	"bytes"
	"io"
	"sync"
	"testing"
	"time"
)

// Rounds is a proxy that counts the round trips which a client makes one after another, without the wait of a slow link.
// It holds back every answer until all connections have gone quiet, and then passes them on together. That is one round.
type Rounds struct {
	*Proxy

	mu     sync.Mutex
	held   []heldAnswer
	active bool // bytes have moved since the last look
	count  int
}

type heldAnswer struct {
	client io.Writer
	data   []byte
}

// NewRounds starts a proxy that lasts as long as the test.
func NewRounds(tb testing.TB) *Rounds {
	tb.Helper()
	r := &Rounds{}
	requests := func(server io.Writer, client io.Reader) {
		_, _ = io.Copy(io.MultiWriter(writerFunc(r.noteRequest), server), client) // either side may hang up
	}
	answers := func(client io.Writer, server io.Reader) {
		_, _ = io.Copy(writerFunc(func(b []byte) { r.hold(client, b) }), server)
	}
	r.Proxy = startBothWays(tb, requests, answers)
	go func() {
		const quiet = 15 * time.Millisecond
		for tb.Context().Err() == nil {
			time.Sleep(quiet)
			for _, answer := range r.endRound() {
				_, _ = answer.client.Write(answer.data)
			}
		}
	}()
	return r
}

// Count returns the number of rounds so far.
func (r *Rounds) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.count
}

func (r *Rounds) noteRequest([]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = true
}

func (r *Rounds) hold(client io.Writer, b []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = true
	r.held = append(r.held, heldAnswer{client, bytes.Clone(b)})
}

// endRound returns the answers to pass on, which are none unless it has been quiet.
func (r *Rounds) endRound() []heldAnswer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.active || len(r.held) == 0 {
		r.active = false
		return nil
	}
	answers := r.held
	r.held = nil
	r.count++
	return answers
}

type writerFunc func([]byte)

func (f writerFunc) Write(b []byte) (int, error) {
	f(b)
	return len(b), nil
}
