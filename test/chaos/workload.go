package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"

	"github.com/twmb/franz-go/pkg/kgo"
)

// nature says how the target treats a record when nothing else is wrong. It is the start of the record's value.
type nature string

const (
	sound    nature = "sound"
	flaky    nature = "flaky"    // fails twice, so its key's later records are parked
	invalid  nature = "invalid"  // is rejected
	poisoned nature = "poisoned" // fails until its attempts run out
)

func natureOf(value []byte) nature {
	word, _, _ := bytes.Cut(value, []byte(" "))
	return nature(word)
}

// status returns the answer to a record's nth request.
func (n nature) status(try int) int {
	switch {
	case n == invalid:
		return http.StatusBadRequest
	case n == poisoned, n == flaky && try <= 2:
		return http.StatusInternalServerError
	}
	return http.StatusOK
}

// newRecord draws a record. A fifth of them share a few hot keys, which have a queue at any moment.
func newRecord(random *rand.Rand, number int) *kgo.Record {
	n, key := sound, fmt.Sprint("key-", random.IntN(keys))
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
	}
	return &kgo.Record{Topic: sourceTopic, Key: []byte(key), Value: fmt.Appendf(nil, "%s %d %016x", n, number, random.Uint64())}
}
