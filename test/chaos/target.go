package main

import (
	"context"
	"hash/crc64"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"reseek/test/internal/port"
	"reseek/test/internal/record"
)

const anyInstance = -1

// target is the endpoint. It keeps only a digest of each request, since there are millions.
type target struct {
	port   *port.Port
	pileUp *pileUp

	mu          sync.Mutex
	server      *http.Server
	activeFault kind // empty while it is well
	requests    []request
	tries       map[place]int // of the records that are not healthy
	watched     int           // the instance whose next request closes arrived
	arrived     chan struct{}
}

func newTarget(pile *pileUp) (*target, error) {
	p, err := port.Reserve()
	if err != nil {
		return nil, err
	}
	t := &target{port: p, pileUp: pile, tries: map[place]int{}}
	return t, t.listen()
}

func (t *target) url() string { return "http://" + t.port.Addr }

func (t *target) listen() error {
	listener, err := t.port.Listen()
	if err != nil {
		return err
	}
	server := &http.Server{Handler: t}
	t.server = server
	go func() { _ = server.Serve(listener) }() // It ends with an error when it is closed.
	return nil
}

func (t *target) close() {
	t.server.Close()
	t.port.Release()
}

func (t *target) inject(ctx context.Context, f fault) error {
	if f.kind == refuse {
		t.server.Close()
		if err := sleep(ctx, f.lasts); err != nil {
			return err
		}
		return t.listen()
	}
	t.setFault(f.kind)
	defer t.setFault("")
	return sleep(ctx, f.lasts)
}

func (t *target) setFault(k kind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.activeFault = k
}

// awaitRequest reports whether a request from an instance arrived within limit, and returns while it is in flight.
func (t *target) awaitRequest(ctx context.Context, instance int, limit time.Duration) bool {
	arrived := make(chan struct{})
	t.mu.Lock()
	t.watched, t.arrived = instance, arrived
	t.mu.Unlock()
	select {
	case <-arrived:
		return true
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return false
}

func (t *target) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.requests)
}

func (t *target) log() []request {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.requests)
}

func (t *target) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // The sender went away before it had sent a record.
	}
	items := record.ParseEnvelopes(body)
	if items == nil {
		h := req.Header
		id, err := record.ParseID(sourceTopic + "/" + h.Get("Kafka-Partition") + "/" + h.Get("Kafka-Offset"))
		if err != nil {
			id.Offset = -1 // which the checker finds in no partition
		}
		items = []record.Item{{ID: id, Key: []byte(h.Get("Kafka-Key")), Value: body, IdempotencyKey: h.Get("Idempotency-Key")}}
	}
	instance, _ := strconv.Atoi(req.Header.Get("Sender"))
	index, status, delay := t.logArrival(instance, items)
	if err := sleep(req.Context(), delay); err != nil {
		panic(http.ErrAbortHandler)
	}
	// Logged before it goes out, so that nothing the answer causes can be logged earlier.
	t.mu.Lock()
	for i := range items {
		t.requests[index+i].status, t.requests[index+i].answered = status, time.Now()
	}
	t.mu.Unlock()
	if status == http.StatusOK {
		for _, item := range items {
			t.pileUp.noteAccepted(item.Value)
		}
	}
	w.WriteHeader(status)
}

// logArrival logs a request for each item. The first that is to be refused decides the answer to all.
func (t *target) logArrival(instance int, items []record.Item) (index, status int, delay time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	index = len(t.requests)
	status = http.StatusOK
	delay = rand.N(5 * time.Millisecond)
	for _, item := range items {
		r := request{
			place: place{partition: item.ID.Partition.Number, offset: item.ID.Offset}, instance: instance, arrived: time.Now(),
			content: digest(item.Key, item.Value), idempotencyKey: digest([]byte(item.IdempotencyKey)),
		}
		t.requests = append(t.requests, r)
		if n := behaviourOf(item.Value); n != healthy && status == http.StatusOK {
			t.tries[r.place]++
			status = n.status(t.tries[r.place], t.pileUp.isOver())
		}
	}
	switch t.activeFault {
	case unavailable:
		status = http.StatusServiceUnavailable
	case slow:
		delay = rand.N(requestTimeout * 5 / 4)
	}
	if t.arrived != nil && (t.watched == anyInstance || t.watched == instance) {
		close(t.arrived)
		t.arrived = nil
		delay += 100 * time.Millisecond // still in flight when the fault lands
	}
	return index, status, delay
}

var crcTable = crc64.MakeTable(crc64.ECMA)

func digest(parts ...[]byte) (sum uint64) {
	for _, part := range parts {
		sum = crc64.Update(sum+uint64(len(part)), crcTable, part)
	}
	return sum
}
