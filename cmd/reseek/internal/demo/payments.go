package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"reseek/cmd/reseek/internal/poll"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The payments give the console failures to search, group and repair. They are not narrated.
const (
	paymentTopic      = "payments"
	paymentPartitions = 3
	initialPayments   = 900
	paymentInterval   = 200 * time.Millisecond
)

// payment is the value of a sample record. Its key is the account.
type payment struct {
	ID       int64  `json:"id"`
	Account  string `json:"account"`
	Amount   int    `json:"amount_cents"`
	Currency string `json:"currency"`
	Method   string `json:"method"`
	Note     string `json:"note,omitzero"`
}

const (
	firstPaymentID = 9_007_199_254_741_001 // more than a browser's numbers hold
	markupNote     = `<b>urgent</b> <script>alert("thanks")</script>`
)

// samplePayment returns the nth payment. Only the initial payments have faults that keep a reference open, so the references stay few.
func samplePayment(n int) *kgo.Record {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	p := payment{
		ID: firstPaymentID + int64(n), Account: fmt.Sprint("account-", 1000+random.IntN(400)),
		Amount: 100 + random.IntN(20_000), Currency: "EUR", Method: "card",
	}
	switch percentile := random.IntN(100); {
	case n < initialPayments && n%60 == 30:
		p.Account, p.Method = fmt.Sprint("account-", 7+n/60%3), "voucher"
	case n < initialPayments && n%200 == 100:
		p.Account, p.Method = fmt.Sprint("account-", 20+n/200), "transfer"
	case n < initialPayments && percentile < 6:
		p.Method = "invoice"
	case percentile == 6, percentile == 7 && n < initialPayments:
		p.Currency = "EURO"
	case percentile == 8:
		p.Amount = -p.Amount
	case percentile == 9 && n < initialPayments:
		p.Note = markupNote
	}
	value, _ := json.Marshal(p) // which cannot fail on numbers and text
	return &kgo.Record{Topic: paymentTopic, Key: []byte(p.Account), Value: value, Headers: []kgo.RecordHeader{
		{Key: "traceparent", Value: fmt.Appendf(nil, "00-%016x%016x-%016x-01", random.Uint64(), random.Uint64(), random.Uint64())},
		{Key: "source", Value: []byte("checkout")},
	}}
}

// producePayments produces the initial payments at once, and then a trickle until ctx ends.
func (b *broker) producePayments(ctx context.Context) error {
	for n, due := 0, initialPayments; ; due += rand.IntN(3) {
		var records []*kgo.Record
		for ; n < due; n++ {
			records = append(records, samplePayment(n))
		}
		if err := b.produce(records...); err != nil {
			return fmt.Errorf("produce sample payments: %w", err)
		}
		if poll.Sleep(ctx, paymentInterval) != nil {
			return nil
		}
	}
}

// paymentTarget is the target of the payments. Each of its faults calls for a different repair, which is named beside it.
type paymentTarget struct {
	refused sync.Map // the IDs of the invoices that it has turned down once
}

func (t *paymentTarget) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var p payment
	answer := func(status int, format string, args ...any) {
		w.WriteHeader(status)
		fmt.Fprintf(w, format, args...)
	}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&p)
	switch {
	case err != nil:
		answer(http.StatusBadRequest, "not a payment in JSON")
	case p.Currency != "EUR": // an edit
		answer(http.StatusUnprocessableEntity, `{"error":"unknown currency %s, did you mean EUR?"}`, p.Currency)
	case p.Amount <= 0:
		answer(http.StatusUnprocessableEntity, `{"error":"amount_cents must be positive, and is %d"}`, p.Amount)
	case p.Note == markupNote:
		answer(http.StatusBadRequest, "<html><h1>Request blocked</h1>The note %s has markup.</html>", p.Note)
	case p.Method == "voucher": // an edit, after which the payments behind it are sent
		answer(http.StatusInternalServerError, `cannot book method "voucher", only "card"`)
	case p.Method == "transfer": // waiting, or a hold
		w.Header().Set("Retry-After", "600")
		answer(http.StatusConflict, "the transfer of %s has not cleared yet", p.Account)
	case p.Method == "invoice": // a redrive
		if _, again := t.refused.LoadOrStore(p.ID, true); !again {
			answer(http.StatusLocked, "the ledger was closed for %s; send it again", p.Account)
		}
	}
}
