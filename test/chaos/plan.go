package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

type kind string

const (
	kill          kind = "SIGKILL"
	terminate     kind = "SIGTERM"
	freeze        kind = "SIGSTOP"
	brokerRestart kind = "broker restart"
	brokerCrash   kind = "broker crash"
	refuse        kind = "connections refused"
	unavailable   kind = "503s"
	slow          kind = "slow answers"
)

// fault is one thing that goes wrong, and is put right again.
type fault struct {
	kind   kind
	victim int // which instance or broker
	lasts  time.Duration
}

func (f fault) hitsInstance() bool { return f.kind == kill || f.kind == terminate || f.kind == freeze }
func (f fault) hitsBroker() bool   { return f.kind == brokerRestart || f.kind == brokerCrash }

func (f fault) String() string {
	switch lasts := f.lasts.Round(100 * time.Millisecond); {
	case f.hitsInstance():
		return fmt.Sprintf("%s to instance %d for %s", f.kind, f.victim+1, lasts)
	case f.hitsBroker():
		return fmt.Sprintf("%s of broker %d for %s", f.kind, f.victim+1, lasts)
	default:
		return fmt.Sprintf("%s for %s", f.kind, lasts)
	}
}

// plan returns the faults in shuffled rounds of ten. Each round starts with a
// broker's fault, because a broker needs most of a round to be in sync again.
func plan(seed uint64, n int) []fault {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(least, most time.Duration) time.Duration {
		return least + time.Duration(random.Int64N(int64(most-least)))
	}
	var faults []fault
	instance := 0
	for round := 0; len(faults) < n; round++ {
		kinds := []kind{kill, kill, terminate, terminate, freeze, freeze, refuse, unavailable, slow}
		random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		faults = append(faults, fault{
			kind: []kind{brokerRestart, brokerCrash}[round%2], victim: random.IntN(brokers), lasts: between(0, 2*time.Second),
		})
		for _, k := range kinds {
			f := fault{kind: k, lasts: between(500*time.Millisecond, 3*time.Second)}
			if f.hitsInstance() {
				instance = (instance + 1 + random.IntN(instances-1)) % instances // The last victim may still be down.
				f.victim = instance
			}
			if k == freeze {
				f.lasts += sessionTimeout
			}
			faults = append(faults, f)
		}
	}
	return faults[:n]
}
