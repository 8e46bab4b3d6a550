package demo

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/dlq"
)

// The orders show what happens to single records. They are few, so that the narrator can tell of each.
const (
	orderTopic = "orders"
	// flakyItem is the item whose orders fail on their first attempt.
	flakyItem = "teapot"
	// orderBackoff leaves time, even with jitter, for two more orders before the retry.
	orderBackoff  = 3500 * time.Millisecond
	orderInterval = 700 * time.Millisecond
)

var customers = []string{"ada", "bob", "cleo", "dev", "eve"}

// order is the value of a sample record. Its key is the customer.
type order struct {
	Item  string `json:"item"`
	Count int    `json:"count"`
}

// roundOfOrders is produced again and again, each time for other customers.
var roundOfOrders = []struct {
	customer    int // an index into customers, counted from the round's first customer
	order       order
	awaitFinish bool // the round goes on only once every order so far is finished
}{
	{customer: 0, order: order{"kettle", 1}},
	{customer: 1, order: order{flakyItem, 1}},
	{customer: 1, order: order{"cup", 4}},
	{customer: 2, order: order{"spoon", 2}},
	{customer: 0, order: order{"tray", 1}, awaitFinish: true},
	{customer: 3, order: order{"saucer", -3}, awaitFinish: true},
}

func (b *broker) produceOrder(customer string, o order) error {
	value, _ := json.Marshal(o) // which cannot fail on numbers and text
	if err := b.produce(&kgo.Record{Topic: orderTopic, Key: []byte(customer), Value: value}); err != nil {
		return fmt.Errorf("produce a sample order: %w", err)
	}
	return nil
}

// answer is what the shop said to one request.
type answer struct {
	id              dlq.ID
	attempt, status int
	body            string
}

// shop is the target of the orders.
type shop struct {
	// onAnswer is called before each answer is sent, and so before anything that the answer causes.
	onAnswer func(answer)
}

func (s shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, idErr := dlq.ParseID(r.Header.Get("Kafka-Topic") + "/" + r.Header.Get("Kafka-Partition") + "/" + r.Header.Get("Kafka-Offset"))
	attempt, attemptErr := strconv.Atoi(r.Header.Get("Reseek-Attempt"))
	if idErr != nil || attemptErr != nil {
		http.Error(w, "this endpoint takes orders from reseek only", http.StatusBadRequest)
		return
	}
	status, body := answerOrder(http.MaxBytesReader(w, r.Body, maxBodyBytes), attempt)
	s.onAnswer(answer{id: id, attempt: attempt, status: status, body: body})
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func answerOrder(request io.Reader, attempt int) (status int, body string) {
	var o order
	err := json.NewDecoder(request).Decode(&o)
	switch {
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
