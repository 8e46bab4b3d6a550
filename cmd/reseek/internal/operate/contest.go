package operate

import (
	"context"
	"fmt"

	"reseek/dlq"
)

// Of the redrives and discards of one dead letter, the first in the reference topic wins. An owner refuses
// a redrive that comes later. A discard needs no owner, so its sender reads the topic to learn how it fared.

// storedRedrive is a redrive or a discard that has been stored.
type storedRedrive struct {
	id         dlq.ID
	resolution dlq.Resolution
}

// deadLetterStatus is what has been done about a dead letter.
type deadLetterStatus struct {
	state DeadLetterState
	decision
	token int64
	at    dlq.Time
}

// statusOf judges the dead letter with this Letter at an offset of the dead-letter topic.
func (s *referenceSnapshot) statusOf(letter, offset int64) deadLetterStatus {
	stored, known := s.resolutions.get(letter)
	covered := known && offset <= stored.through
	if first := s.waitingRedrives[letter]; first != nil && (!covered || !stored.decision.Value().final) {
		return deadLetterStatus{state: Queued, decision: decisionOf(first), token: first.Token}
	}
	if !covered {
		return deadLetterStatus{state: Unresolved}
	}
	v := deadLetterStatus{state: Redriven, decision: stored.decision.Value(), token: stored.token, at: stored.at}
	if v.action == dlq.Discard {
		v.state = Discarded
	}
	return v
}

// describe says who won and with what. It uses opening for a letter that is resolved, with the state in place of its verb.
func (v deadLetterStatus) describe(opening string) string {
	with := ""
	if v.edited {
		with = " with a new value"
	}
	if v.state == Queued {
		return fmt.Sprintf("an earlier redrive by %s%s is waiting for an owner, and will be sent", v.by, with)
	}
	return fmt.Sprintf(opening, v.state) + " by " + v.by + with
}

const (
	alreadyFormat   = "already %s"
	meanwhileFormat = "%s meanwhile"
)

// satisfies reports whether the winner did just what the loser wanted, who then has nothing to put right.
func (v deadLetterStatus) satisfies(wanted decision) bool {
	return v.action == wanted.action && !v.edited && !wanted.edited
}

// countAlreadyResolved counts a dead letter that someone else has dealt with.
func (c *commandSender) countAlreadyResolved(id dlq.ID, wanted decision, winner deadLetterStatus) {
	if winner.satisfies(wanted) {
		c.countSkipped(winner.describe(meanwhileFormat), id)
	} else {
		c.countRefused(winner.describe(meanwhileFormat), id)
	}
}

// countLosingRedrives finds out who came before the redrives that owners have refused and, with
// no instance running, before those that wait. It works after an interruption too.
func (c *commandSender) countLosingRedrives(ctx context.Context) error {
	if len(c.refusedRedrives) == 0 && (c.result.Running || len(c.redrives) == 0) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	s, err := c.o.readReferences(ctx)
	if err != nil {
		return fmt.Errorf("find out who came first; dlq show says so for each record: %w", err)
	}
	beaten := func(a storedRedrive) bool {
		v := s.statusOf(a.resolution.Letter, a.resolution.Offset)
		if v.state == Unresolved || v.token == a.resolution.Token || v.token == 0 && v.by == a.resolution.By {
			return false // an earlier release stores no token
		}
		c.countAlreadyResolved(a.id, decisionOf(&a.resolution), v)
		return true
	}
	for _, a := range c.refusedRedrives {
		if !beaten(a) {
			c.countRefused(whyChanged, a.id)
		}
	}
	c.refusedRedrives = nil
	for commandID, a := range c.redrives {
		if !c.result.Running && beaten(a) {
			delete(c.outstanding, commandID)
			delete(c.redrives, commandID)
		}
	}
	return nil
}

// storeDiscards stores discards, and counts each by whether it came first.
func (c *commandSender) storeDiscards(ctx context.Context, discards []dlq.Resolved) error {
	// An interruption waits for the write, or nobody would know whether it was made.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	stored, writeErr := c.o.store.Resolve(ctx, discards)
	if stored == 0 {
		return writeErr
	}
	s, err := c.o.readReferencesPast(ctx, discards[:stored])
	if err != nil {
		return fmt.Errorf("%d discards were stored, and it is not known whether they came first; dlq list --resolved says: %w", stored, err)
	}
	var winners []dlq.Resolved
	for _, d := range discards[:stored] {
		own := d.Resolution
		v := s.statusOf(own.Letter, own.Offset)
		if v.token == own.Token {
			c.countApplied(1)
			continue
		}
		c.countAlreadyResolved(d.ID, decisionOf(&own), v)
		// Compaction keeps the last value of a key, which is now the loser's. A queued redrive's owner writes over it.
		if first, known := s.resolutions.get(own.Letter); known && v.state != Queued {
			winners = append(winners, dlq.Resolved{ID: d.ID, Resolution: dlq.Resolution{
				Action: v.action, By: v.by, At: v.at, Token: v.token, Edited: v.edited, Restated: true,
				Letter: own.Letter, TopicID: own.TopicID, Partition: own.Partition, Offset: first.through,
			}})
		}
	}
	if len(winners) == 0 || writeErr != nil {
		return writeErr
	}
	_, err = c.o.store.Resolve(ctx, winners)
	return err
}

// readReferencesPast returns a survey that has read the discards. A new leader can report an end that is short of them.
func (o *Operator) readReferencesPast(ctx context.Context, discards []dlq.Resolved) (*referenceSnapshot, error) {
	for {
		s, err := o.readReferences(ctx)
		if err != nil {
			return nil, err
		}
		for len(discards) > 0 && s.statusOf(discards[0].Resolution.Letter, discards[0].Resolution.Offset).state != Unresolved {
			discards = discards[1:]
		}
		if len(discards) == 0 {
			return s, nil
		}
		if err := nextPoll(ctx); err != nil {
			return nil, err
		}
	}
}
