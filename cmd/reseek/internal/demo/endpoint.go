package demo

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"

	"reseek/dlq"
)

// flakyItem is the item whose orders fail on their first attempt.
const flakyItem = "teapot"

// order is the value of a sample record. Its key is the customer.
type order struct {
	Item  string `json:"item"`
	Count int    `json:"count"`
}

// answer is what the endpoint said to one request.
type answer struct {
	id              dlq.ID
	attempt, status int
	complaint       string
}

// endpoint is the target: a shop that takes orders.
type endpoint struct {
	url    string // without a path
	server *http.Server
}

// startEndpoint calls answered before each answer is sent, and so before anything that it causes.
func startEndpoint(answered func(answer)) (*endpoint, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the demo's endpoint: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /orders", func(w http.ResponseWriter, r *http.Request) {
		id, idErr := dlq.ParseID(r.Header.Get("Kafka-Topic") + "/" + r.Header.Get("Kafka-Partition") + "/" + r.Header.Get("Kafka-Offset"))
		attempt, attemptErr := strconv.Atoi(r.Header.Get("Reseek-Attempt"))
		if idErr != nil || attemptErr != nil {
			http.Error(w, "this endpoint takes orders from reseek only", http.StatusBadRequest)
			return
		}
		status, complaint := judge(http.MaxBytesReader(w, r.Body, 1<<20), attempt)
		answered(answer{id: id, attempt: attempt, status: status, complaint: complaint})
		w.WriteHeader(status)
		_, _ = io.WriteString(w, complaint)
	})
	mux.Handle("POST /"+paymentTopic, &ledger{})
	server := &http.Server{Handler: mux, ReadTimeout: patience}
	go func() { _ = server.Serve(listener) }() // if it fails, the connector reports an outage
	return &endpoint{url: "http://" + listener.Addr().String(), server: server}, nil
}

func judge(body io.Reader, attempt int) (status int, complaint string) {
	var o order
	switch err := json.NewDecoder(body).Decode(&o); {
	case err != nil:
		return http.StatusBadRequest, "not an order in JSON"
	case o.Count < 1:
		return http.StatusUnprocessableEntity, "count must be at least 1"
	case o.Item == flakyItem && attempt == 1:
		return http.StatusInternalServerError, "stock check crashed"
	default:
		return http.StatusOK, ""
	}
}

func (e *endpoint) close() { _ = e.server.Close() }
