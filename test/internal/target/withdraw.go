package target

import "slices"

// Withdraw takes the requests that pick chooses out of the log. Call it when no request is in flight.
func (t *Target) Withdraw(pick func(Request) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.log = slices.DeleteFunc(t.log, pick)
	clear(t.byID)
	for i, r := range t.log {
		t.byID[r.ID] = append(t.byID[r.ID], i)
	}
}
