package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"reseek/cmd/reseek/internal/poll"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The webhooks show that a tenant whose endpoint is down holds up no other. All tenants share one partition.
const (
	webhookTopic    = "webhooks"
	tenantHeader    = "tenant"
	sickTenant      = "globex"
	repairPath      = "/repair"
	webhookInterval = 250 * time.Millisecond
	usersPerTenant  = 20
)

var tenantNames = []string{"acme", sickTenant, "initech"}

// webhook is the value of a sample record. Its key is the user.
type webhook struct {
	Number int    `json:"number"` // counted for each tenant
	Event  string `json:"event"`
}

// tenantCount says what has become of the webhooks of one tenant.
type tenantCount struct {
	name               string
	delivered, waiting int
}

// tenants produces the webhooks and plays the endpoints that receive them, so it knows which have arrived.
type tenants struct {
	mu       sync.Mutex
	produced int                     // for each tenant
	accepted map[string]map[int]bool // by tenant and number, so that a repeat counts once
	repaired bool
	counts   []tenantCount
}

func newTenants() *tenants {
	t := &tenants{accepted: map[string]map[int]bool{}}
	for _, name := range tenantNames {
		t.accepted[name] = map[int]bool{}
	}
	t.updateCounts()
	return t
}

// produce gives each tenant a webhook at every interval, until ctx ends.
func (t *tenants) produce(ctx context.Context, b *broker) error {
	for number := 0; ; number++ {
		value, _ := json.Marshal(webhook{Number: number, Event: "user.updated"}) // which cannot fail on numbers and text
		var records []*kgo.Record
		for _, name := range tenantNames {
			records = append(records, &kgo.Record{
				Topic: webhookTopic, Key: fmt.Append(nil, "user-", number%usersPerTenant), Value: value,
				Headers: []kgo.RecordHeader{{Key: tenantHeader, Value: []byte(name)}},
			})
		}
		t.mu.Lock()
		t.produced++
		t.mu.Unlock()
		if err := b.produce(records...); err != nil {
			return fmt.Errorf("produce sample webhooks: %w", err)
		}
		if poll.Sleep(ctx, webhookInterval) != nil {
			return nil
		}
		// Counting just before the next webhooks keeps those that are merely on their way from showing as waiting.
		t.updateCounts()
	}
}

func (t *tenants) updateCounts() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts = nil
	for _, name := range tenantNames {
		delivered := len(t.accepted[name])
		t.counts = append(t.counts, tenantCount{name: name, delivered: delivered, waiting: t.produced - delivered})
	}
}

func (t *tenants) latestCounts() []tenantCount {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts
}

// receive is the endpoint of every tenant. The sick tenant's answers 503 until it is repaired.
func (t *tenants) receive(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("tenant")
	var hook webhook
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&hook)

	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.accepted[name] == nil:
		http.NotFound(w, r)
	case name == sickTenant && !t.repaired:
		http.Error(w, sickTenant+" is down for maintenance", http.StatusServiceUnavailable)
	case err != nil:
		http.Error(w, "not a webhook in JSON", http.StatusBadRequest)
	case hook.Number >= 0 && hook.Number < t.produced:
		t.accepted[name][hook.Number] = true
	}
}

func (t *tenants) repair(w http.ResponseWriter, _ *http.Request) {
	t.mu.Lock()
	t.repaired = true
	t.mu.Unlock()
	fmt.Fprintln(w, sickTenant, "is up. reseek notices at its next probe, and then sends all that has waited.")
}

// writeTenantTable writes the table of destinations to a temporary file, which the caller removes.
func writeTenantTable(endpointURL string) (path string, err error) {
	var table strings.Builder
	for _, name := range tenantNames {
		fmt.Fprintf(&table, "%s: {http: {url: %q}}\n", name, endpointURL+"/"+webhookTopic+"/"+name)
	}
	file, err := os.CreateTemp("", "reseek-demo-*.yaml")
	if err != nil {
		return "", fmt.Errorf("write the demo's table of tenants: %w; set TMPDIR to a folder that can be written", err)
	}
	defer file.Close()
	if _, err := file.WriteString(table.String()); err != nil {
		_ = os.Remove(file.Name())
		return "", fmt.Errorf("write the demo's table of tenants: %w", err)
	}
	return file.Name(), nil
}
