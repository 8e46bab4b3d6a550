package target

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"reseek/test/internal/record"
)

// Request is one request and what became of it. A batch of envelopes counts as one for each item.
type Request struct {
	ID      record.ID // zero if the Kafka headers are missing or malformed
	Key     []byte    // nil for a null key
	Attempt int       // as the sender counts
	Try     int       // as the target counts: 1 for the first request with this ID
	Batch   int       // how many records came together, or 0 outside a batch
	Method  string
	URL     string
	Header  http.Header
	Body    []byte

	Arrived  time.Time
	Answered time.Time // just before the answer went out; zero if none has
	Status   int       // 0 if no answer has gone out
}

// Accepted reports whether the target took the record.
func (r Request) Accepted() bool { return r.Status/100 == 2 }

// IdempotencyKey returns the header of that name.
func (r Request) IdempotencyKey() string { return r.Header.Get("Idempotency-Key") }

func (r Request) String() string {
	return fmt.Sprintf("%s %s %s %.40q attempt %d: %d", r.Arrived.Format("15:04:05.000"), r.Method, r.ID, r.Body, r.Attempt, r.Status)
}

func newRequests(req *http.Request, body []byte) (requests []Request) {
	var items []record.Item
	if req.Header.Get("Reseek-Batch-Size") != "" {
		items = record.ParseEnvelopes(body)
	}
	for _, item := range items {
		header := req.Header.Clone()
		header.Set("Idempotency-Key", item.IdempotencyKey)
		requests = append(requests, Request{
			ID: item.ID, Key: item.Key, Attempt: item.Attempt, Batch: len(items),
			Method: req.Method, URL: req.RequestURI, Header: header, Body: item.Value,
		})
	}
	if requests == nil {
		return []Request{newRequest(req, body)}
	}
	return requests
}

func newRequest(req *http.Request, body []byte) Request {
	h := req.Header
	r := Request{Method: req.Method, URL: req.RequestURI, Header: h, Body: body}
	r.ID, _ = record.ParseID(h.Get("Kafka-Topic") + "/" + h.Get("Kafka-Partition") + "/" + h.Get("Kafka-Offset"))
	r.Attempt, _ = strconv.Atoi(h.Get("Reseek-Attempt"))
	if encoded := h.Values("Kafka-Key"); len(encoded) > 0 {
		if key, err := url.PathUnescape(encoded[0]); err == nil {
			r.Key = []byte(key)
		}
	}
	return r
}

// Attempts returns the attempt that each request named.
func Attempts(requests []Request) (numbers []int) {
	for _, r := range requests {
		numbers = append(numbers, r.Attempt)
	}
	return numbers
}

// BatchSizes returns the size of the batch that each request came in.
func BatchSizes(requests []Request) (sizes []int) {
	for _, r := range requests {
		sizes = append(sizes, r.Batch)
	}
	return sizes
}
