package requests

import (
	"compress/gzip"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestOnlyTheFailedItemOfA207IsRetried(t *testing.T) {
	const flaky, bad, notJSON = 4, 7, "10,11"
	type result struct {
		Code    int    `json:"code"`
		Message string `json:"message,omitempty"`
	}
	var mu sync.Mutex
	seen := map[int]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var items []int
		body, err := gzip.NewReader(r.Body)
		if err == nil {
			err = json.NewDecoder(body).Decode(&items)
		}
		if err != nil {
			t.Errorf("reading the batch: %v", err)
		}
		mu.Lock()
		defer mu.Unlock()
		var results []result
		for _, item := range items {
			seen[item]++
			switch {
			case item == flaky && seen[item] == 1:
				results = append(results, result{Code: http.StatusInternalServerError})
			case item == bad:
				results = append(results, result{http.StatusUnprocessableEntity, "no such customer"})
			default:
				results = append(results, result{Code: http.StatusCreated})
			}
		}
		w.WriteHeader(http.StatusMultiStatus)
		_ = json.NewEncoder(w).Encode(map[string][]result{"results": results})
	}))
	t.Cleanup(server.Close)
	s := scenario.New(t, scenario.Set("http.url", server.URL), scenario.Set("http.compression", "gzip"),
		scenario.Set("http.batch", "{max_records: 11, results: '.results | map({status: .code, error: .message})'}"))
	s.Produce(append([]string{notJSON}, scenario.Names("%d", 10)...)...)
	s.ExpectDropped(scenario.Names("%d", 10)...) // The audit does not see this target; the counts below stand in.
	s.Sidecar.Start()

	s.AwaitFinished()
	letter := s.AwaitDeadLetter(strconv.Itoa(bad))
	expect.Equal(t, "status", letter.Status, http.StatusUnprocessableEntity)
	expect.Equal(t, "error", letter.Header("__connect.errors.exception.message"), "no such customer")
	expect.Equal(t, "reason", s.AwaitDeadLetter(notJSON).Reason, stored.Invalid)
	expect.Equal(t, "dead letters", len(s.DeadLetters()), 2)
	mu.Lock()
	defer mu.Unlock()
	expect.Equal(t, "times each was sent", seen, map[int]int{0: 1, 1: 1, 2: 1, 3: 1, flaky: 2, 5: 1, 6: 1, bad: 1, 8: 1, 9: 1})
}
