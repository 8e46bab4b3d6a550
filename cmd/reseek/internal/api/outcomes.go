package api

import (
	"context"
	"net/http"

	"reseek/cmd/reseek/internal/operate"
)

// recordOutcome hides the target's response where payloads are hidden, since it may repeat a payload.
func (v viewer) recordOutcome(o *operate.RecordOutcome) *operate.RecordOutcome {
	if o == nil || v.payloads {
		return o
	}
	hidden := *o
	hidden.Response = ""
	return &hidden
}

func (a *API) outcomes(r *request) error {
	for name := range r.URL.Query() {
		if name != "key" && name != "key_hex" && name != "until" && name != "limit" {
			return invalid("%q is not a filter of outcomes; give key or key_hex, and perhaps until and limit", name)
		}
	}
	q, err := a.parsePage(r, deadLetterList)
	if err != nil {
		return err
	}
	if q.filter.Key == nil {
		return invalid("outcomes are found by key; give key or key_hex")
	}
	return a.withReadSlot(r, func(ctx context.Context, o *operate.Operator) error {
		page, err := o.OutcomesOfKey(ctx, q.filter.Key, q.filter.Until, q.limit)
		if err != nil {
			return err
		}
		for i, item := range page.Items {
			page.Items[i] = a.viewer().recordOutcome(item)
		}
		return answer(r, http.StatusOK, page)
	})
}
