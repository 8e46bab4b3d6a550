package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// behaviour says how the target treats a record when nothing else is wrong. It is the start of the record's value.
type behaviour string

const (
	healthy      behaviour = "healthy"
	flaky        behaviour = "flaky"          // fails twice, so its key's later records get references
	invalid      behaviour = "invalid"        // is rejected
	poisoned     behaviour = "poisoned"       // fails until its attempts run out
	stuck        behaviour = "stuck"          // has the stuck key
	ofDeadTenant behaviour = "of-dead-tenant" // belongs to the dead tenant
)

const (
	tenantHeader = "tenant"
	deadTenant   = "dead"
	stuckKey     = "stuck"
)

func behaviourOf(value []byte) behaviour {
	word, _, _ := bytes.Cut(value, []byte(" "))
	return behaviour(word)
}

// numberOf returns a record's place in the order of producing. In the value, it comes after the behaviour.
func numberOf(value []byte) int {
	_, rest, _ := bytes.Cut(value, []byte(" "))
	digits, _, _ := bytes.Cut(rest, []byte(" "))
	number, _ := strconv.Atoi(string(digits)) // The checker names a value that is damaged.
	return number
}

// status returns the answer to a record's nth request.
func (n behaviour) status(try int, recovered bool) int {
	switch {
	case n == invalid:
		return http.StatusBadRequest
	case n == poisoned, n == flaky && try <= 2:
		return http.StatusInternalServerError
	case n == stuck && !recovered && try <= maxAttempts/2:
		// One record in a few seconds gets through, or its attempts would run out.
		return http.StatusInternalServerError
	case n == ofDeadTenant && !recovered:
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}

// newRecord draws a record. A fifth of the ordinary ones share a few hot keys, which have a queue at any moment.
// A key has one tenant. The stuck key shares its tenant with healthy keys.
func newRecord(random *rand.Rand, number int, destinations bool) *kgo.Record {
	n, key := healthy, fmt.Sprint("key-", random.IntN(keys))
	if random.IntN(5) == 0 {
		key = fmt.Sprint("hot-", random.IntN(keys/50))
	}
	switch draw := random.IntN(10_000); {
	case draw < 100:
		n = flaky
	case draw < 110:
		n = invalid
	case draw < 112:
		// A key of its own, or the records behind it would get one try each, and could rightly be dead-lettered.
		n, key = poisoned, fmt.Sprint("poisoned-", number)
	case draw < 612:
		n, key = stuck, stuckKey
	case draw < 1612 && destinations:
		n, key = ofDeadTenant, "dead-"+key
	}
	return recordOf(random, number, n, key)
}

// newHealthyRecord draws a record that the target accepts.
func newHealthyRecord(random *rand.Rand, number int) *kgo.Record {
	return recordOf(random, number, healthy, fmt.Sprint("key-", random.IntN(keys)))
}

func recordOf(random *rand.Rand, number int, n behaviour, key string) *kgo.Record {
	tenant := fmt.Sprint("tenant-", digest([]byte(key))%tenants)
	if n == ofDeadTenant {
		tenant = deadTenant
	}
	return &kgo.Record{
		Topic: sourceTopic, Key: []byte(key), Value: fmt.Appendf(nil, "%s %d %016x", n, number, random.Uint64()),
		Headers: []kgo.RecordHeader{{Key: tenantHeader, Value: []byte(tenant)}},
	}
}
