package operate

import (
	"context"
	"fmt"

	"reseek/cmd/reseek/internal/poll"
	"reseek/dlq"
)

// Two operators can redrive or discard the same dead letter at once. Whichever is first in the reference topic wins.
// The partition's owner refuses a redrive that comes later. A discard does not go through an owner,
// so its sender reads the reference topic afterwards to learn whether it came first.

// storedRedrive is a redrive command that Kafka has acknowledged.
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

// statusOf returns the status of the dead letter that has this resolution key and is at this offset of the dead-letter topic.
func (s *referenceSnapshot) statusOf(resolutionKey, offset int64) deadLetterStatus {
	stored, known := s.resolutions.get(resolutionKey)
	covered := known && offset <= stored.through
	if first := s.waitingRedrives[resolutionKey]; first != nil && (!covered || !stored.decision.Value().final) {
		return deadLetterStatus{state: Queued, decision: decisionOf(first), token: first.Token}
	}
	if !covered {
		return deadLetterStatus{state: Unresolved}
	}
	status := deadLetterStatus{state: Redriven, decision: stored.decision.Value(), token: stored.token, at: stored.at}
	if status.action == dlq.Discard {
		status.state = Discarded
	}
	return status
}

// describe says who dealt with the dead letter, and how. format is alreadyFormat or meanwhileFormat.
func (status deadLetterStatus) describe(format string) string {
	with := ""
	if status.edited {
		with = " with a new value"
	}
	if status.state == Queued {
		return fmt.Sprintf("an earlier redrive by %s%s is waiting for an owner, and will be sent", status.by, with)
	}
	return fmt.Sprintf(format, status.state) + " by " + status.by + with
}

const (
	alreadyFormat   = "already %s"
	meanwhileFormat = "%s meanwhile"
)

// satisfies reports whether what was done is just what another operator wanted, who then has nothing left to do.
func (status deadLetterStatus) satisfies(wanted decision) bool {
	return status.action == wanted.action && !status.edited && !wanted.edited
}

// countAlreadyResolved counts a dead letter that someone else has dealt with.
func (c *commandSender) countAlreadyResolved(id dlq.ID, wanted decision, winner deadLetterStatus) {
	if winner.satisfies(wanted) {
		c.countSkipped(winner.describe(meanwhileFormat), id)
	} else {
		c.countRefused(winner.describe(meanwhileFormat), id)
	}
}

// countLosingRedrives counts the redrives that owners have refused, and says for each who came first. With
// no instance running, it also counts the waiting redrives that an owner will refuse. It works after an interruption too.
func (c *commandSender) countLosingRedrives(ctx context.Context) error {
	if len(c.refusedRedrives) == 0 && (c.result.Running || len(c.redrives) == 0) {
		return nil
	}
	ctx, cancel := writeContext(ctx)
	defer cancel()
	s, err := c.o.readReferences(ctx)
	if err != nil {
		return fmt.Errorf("find out who came first; dlq show says so for each record: %w", err)
	}
	// winnerOver returns the status of a redrive's dead letter, and whether someone else's action gave it that status.
	winnerOver := func(redrive storedRedrive) (deadLetterStatus, bool) {
		own := redrive.resolution
		status := s.statusOf(own.Letter, own.Offset)
		isOwn := status.token == own.Token || status.token == 0 && status.by == own.By // an earlier release stores no token
		return status, status.state != Unresolved && !isOwn
	}
	for _, redrive := range c.refusedRedrives {
		if winner, lost := winnerOver(redrive); lost {
			c.countAlreadyResolved(redrive.id, decisionOf(&redrive.resolution), winner)
		} else {
			c.countRefused(whyChanged, redrive.id)
		}
	}
	c.refusedRedrives = nil
	if c.result.Running {
		return nil
	}
	for commandID, redrive := range c.redrives {
		if winner, lost := winnerOver(redrive); lost {
			c.countAlreadyResolved(redrive.id, decisionOf(&redrive.resolution), winner)
			delete(c.outstanding, commandID)
			delete(c.redrives, commandID)
		}
	}
	return nil
}

// storeDiscards writes discards, and counts each as applied only if it came first.
func (c *commandSender) storeDiscards(ctx context.Context, discards []dlq.Resolved) error {
	ctx, cancel := writeContext(ctx)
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
		status := s.statusOf(own.Letter, own.Offset)
		if status.token == own.Token {
			c.countApplied(1)
			continue
		}
		c.countAlreadyResolved(d.ID, decisionOf(&own), status)
		// Compaction keeps the last value of a key, and that is the losing discard, so the winner is written again.
		// A queued redrive needs no such help, since its owner will write a resolution.
		if first, known := s.resolutions.get(own.Letter); known && status.state != Queued {
			winners = append(winners, dlq.Resolved{ID: d.ID, Resolution: dlq.Resolution{
				Action: status.action, By: status.by, At: status.at, Token: status.token, Edited: status.edited, Restated: true,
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

// readReferencesPast returns a snapshot that includes the discards. It may have to
// read more than once, because a new leader can report an end that is short of them.
func (o *Operator) readReferencesPast(ctx context.Context, discards []dlq.Resolved) (s *referenceSnapshot, err error) {
	err = poll.Until(ctx, pollInterval, func() (done bool, err error) {
		s, err = o.readReferences(ctx)
		if err != nil {
			return false, err
		}
		for len(discards) > 0 && s.statusOf(discards[0].Resolution.Letter, discards[0].Resolution.Offset).state != Unresolved {
			discards = discards[1:]
		}
		return len(discards) == 0, nil
	})
	return s, err
}
