package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
)

const (
	// backoff leaves time, even with jitter, for two more orders before the retry.
	backoff = 3500 * time.Millisecond
	beat    = 700 * time.Millisecond
	// interval, between rounds, leaves time to read and to look around with kcat.
	interval            = 8 * time.Second
	roundsPerInvitation = 3
)

var customers = []string{"ada", "bob", "cleo", "dev", "eve"}

// story produces the sample orders. It only sets the scene: what is shown comes from the narrator.
type story struct {
	broker   *broker
	narrator *narrator
	screen   *screen
	storage  config.Storage
	console  string
}

// cue is one order of a round.
type cue struct {
	customer int // counted from the round's first
	order    order
	settle   bool // the next cue waits until every order is finished
}

var round = []cue{
	{customer: 0, order: order{"kettle", 1}},
	{customer: 1, order: order{flakyItem, 1}},
	{customer: 1, order: order{"cup", 4}},
	{customer: 2, order: order{"spoon", 2}},
	{customer: 0, order: order{"tray", 1}, settle: true},
	{customer: 3, order: order{"saucer", -3}, settle: true},
}

// tell plays one round after another until ctx ends.
func (s *story) tell(ctx context.Context) error {
	for number := 0; ; number++ {
		for _, c := range round {
			if !pause(ctx, beat) {
				return nil
			}
			if err := s.place(customers[(number+c.customer)%len(customers)], c.order); err != nil {
				return err
			}
			if c.settle && !await(ctx, s.narrator.settled) {
				return nil
			}
		}
		if number%roundsPerInvitation == 0 {
			s.screen.invite(s.console, s.broker.address, s.storage)
		} else {
			s.screen.print("\n")
		}
		if !pause(ctx, interval) {
			return nil
		}
	}
}

func (s *story) place(customer string, o order) error {
	value, err := json.Marshal(o)
	if err == nil {
		err = s.broker.produce(&kgo.Record{Key: []byte(customer), Value: value})
	}
	if err != nil {
		return fmt.Errorf("produce a sample order: %w", err)
	}
	return nil
}
