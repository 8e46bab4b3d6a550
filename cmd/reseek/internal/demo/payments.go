package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The payments are the console's share of the demo. They are not narrated, and are many enough to search and to group.
const (
	paymentTopic      = "payments"
	paymentPartitions = 3
	backlog           = 900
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

// samplePayment returns the nth. Only the backlog has faults that keep a reference open, so those stay few.
func samplePayment(n int) *kgo.Record {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	p := payment{
		ID: firstPaymentID + int64(n), Account: fmt.Sprint("account-", 1000+random.IntN(400)),
		Amount: 100 + random.IntN(20_000), Currency: "EUR", Method: "card",
	}
	switch fate := random.IntN(100); {
	case n < backlog && n%60 == 30:
		p.Account, p.Method = fmt.Sprint("account-", 7+n/60%3), "voucher"
	case n < backlog && n%200 == 100:
		p.Account, p.Method = fmt.Sprint("account-", 20+n/200), "transfer"
	case n < backlog && fate < 6:
		p.Method = "invoice"
	case fate == 6, fate == 7 && n < backlog:
		p.Currency = "EURO"
	case fate == 8:
		p.Amount = -p.Amount
	case fate == 9 && n < backlog:
		p.Note = markupNote
	}
	value, _ := json.Marshal(p) // which cannot fail on numbers and text
	return &kgo.Record{Topic: paymentTopic, Key: []byte(p.Account), Value: value, Headers: []kgo.RecordHeader{
		{Key: "traceparent", Value: fmt.Appendf(nil, "00-%016x%016x-%016x-01", random.Uint64(), random.Uint64(), random.Uint64())},
		{Key: "source", Value: []byte("checkout")},
	}}
}

// pay produces a backlog, and then a trickle until ctx ends.
func (b *broker) pay(ctx context.Context) error {
	for n, due := 0, backlog; ; due += rand.IntN(3) {
		var records []*kgo.Record
		for ; n < due; n++ {
			records = append(records, samplePayment(n))
		}
		if err := b.produce(records...); err != nil {
			return fmt.Errorf("produce sample payments: %w", err)
		}
		if !pause(ctx, paymentInterval) {
			return nil
		}
	}
}

// ledger is the target of the payments. Each of its faults has another cure.
type ledger struct {
	refused sync.Map // the IDs of the invoices that it has turned down once
}

func (l *ledger) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var p payment
	answer := func(status int, format string, args ...any) {
		w.WriteHeader(status)
		fmt.Fprintf(w, format, args...)
	}
	switch err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&p); {
	case err != nil:
		answer(http.StatusBadRequest, "not a payment in JSON")
	case p.Currency != "EUR": // an edit
		answer(http.StatusUnprocessableEntity, `{"error":"unknown currency %s, did you mean EUR?"}`, p.Currency)
	case p.Amount <= 0:
		answer(http.StatusUnprocessableEntity, `{"error":"amount_cents must be positive, and is %d"}`, p.Amount)
	case p.Note == markupNote:
		answer(http.StatusBadRequest, "<html><h1>Request blocked</h1>The note %s has markup.</html>", p.Note)
	case p.Method == "voucher": // an edit, which frees those behind it
		answer(http.StatusInternalServerError, `cannot book method "voucher", only "card"`)
	case p.Method == "transfer": // patience, or a hold
		w.Header().Set("Retry-After", "600")
		answer(http.StatusConflict, "the transfer of %s has not cleared yet", p.Account)
	case p.Method == "invoice": // a redrive
		if _, again := l.refused.LoadOrStore(p.ID, true); !again {
			answer(http.StatusLocked, "the ledger was closed for %s; send it again", p.Account)
		}
	}
}
