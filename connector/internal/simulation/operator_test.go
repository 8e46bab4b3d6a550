package simulation

import (
	"fmt"
	"maps"
	"slices"

	"reseek/dlq"
)

func (w *world) pause() {
	var notice []byte
	if w.oneIn(2) {
		notice = []byte("{}")
	}
	for _, p := range w.partitions {
		p.append(dlq.Change{Kind: dlq.PauseChange, Epoch: dlq.NoEpoch, Value: notice})
	}
}

// operate gives one or two commands, as they would be made from what Kafka shows at this moment.
func (w *world) operate() {
	p := choose(w, w.partitions...)
	switch open := slices.Sorted(maps.Keys(p.view.Open)); {
	case len(p.openBacklogs) > 0 && w.oneIn(6):
		p.discardBacklog(choose(w, p.openBacklogs...))
	case len(p.letters) > 0 && w.oneIn(4):
		p.race(choose(w, p.letters...))
	case len(open) > 0 && !w.oneIn(5):
		offset := choose(w, open...)
		for range 1 + w.IntN(2) {
			p.command(choose(w, dlq.Retry, dlq.Hold, dlq.Discard, dlq.Edit), offset)
		}
	case len(p.log) > 0:
		if r := choose(w, p.log...); r != nil && !r.removed {
			p.submit(dlq.Command{Action: dlq.Replay, Offset: r.ID.Offset, Opens: p.newGeneration(&r.Record, w.token(), false)})
		}
	}
}

// holdReadAhead holds the last record of a seek, if that is waiting. A held record has its payload in memory only
// if the hold comes between the seek that reads it ahead and its turn, which a command at a random time almost never does.
func (p *partition) holdReadAhead(wants []dlq.Want) {
	offset := wants[len(wants)-1].Offset
	if ref := p.view.Open[offset]; len(wants) > 1 && ref != nil && ref.State == dlq.Waiting {
		p.command(dlq.Hold, offset)
	}
}

func (w *world) token() int64 {
	w.tally["token"]++
	return int64(w.tally["token"])
}

func (p *partition) command(action dlq.Action, offset int64) {
	ref := p.view.Open[offset]
	c := ref.Command(action)
	c.Offset = offset
	if action == dlq.Edit {
		edited := p.find(offset, ref.TopicID, ref.LeaderEpoch, ref.Timestamp).Record
		edited.Value = fmt.Appendf(nil, "edit %d", p.w.token())
		c.Opens = p.newGeneration(&edited, p.w.token(), true)
	}
	_, f := p.fateOf(offset, ref)
	p.commanded[p.submit(c)] = f
}

func (p *partition) redrive(letter dlq.DeadLetter) {
	r, _, err := letter.Redriven(nil)
	if err != nil {
		return
	}
	if letter.Reference.Reason == dlq.Lost {
		p.w.broke("1/same-record", "the lost %v would be redriven without its value", letter.ID)
	}
	// A generation of its own each time, so that the checks can tell two redrives apart.
	opens := p.newGeneration(r, p.w.token(), true)
	if p.w.oneIn(2) {
		opens.Pace = &dlq.Pace{Interval: 400_000, From: choose(p.w, 0, p.w.now.Add(dlq.OnTime))}
	}
	p.submit(dlq.Command{Action: dlq.Redrive, Offset: r.ID.Offset, Opens: opens, Resolves: p.newResolution(dlq.Redrive, &letter)})
}

func (p *partition) newGeneration(r *dlq.Record, generation int64, withCopy bool) *dlq.Reference {
	ref := dlq.Refer(r)
	ref.Generation = generation
	if withCopy {
		ref.Copy = &dlq.Copy{Epoch: -generation, Bytes: r.Size()}
		p.copies[dlq.CopyOf{Offset: r.ID.Offset, Copy: *ref.Copy}] = r
	}
	original := p.find(r.ID.Offset, r.TopicID, r.LeaderEpoch, r.Timestamp)
	original.fates[generation] = &fate{value: r.Value}
	ref.Destination = p.w.destinationOf(original)
	return &ref
}

func (p *partition) submit(c dlq.Command) (id int64) {
	c.ID = p.w.token()
	p.commands[c.ID] = c
	p.append(dlq.Change{Kind: dlq.CommandChange, Offset: c.Offset, Number: c.ID, Epoch: dlq.NoEpoch, Value: c.Encode()})
	return c.ID
}

// retryHeld asks for every held record to be retried, and returns how many there are.
func (w *world) retryHeld() (held int) {
	for _, p := range w.partitions {
		pending := p.view.Commands()
		for _, offset := range slices.Sorted(maps.Keys(p.view.Open)) {
			if p.view.Open[offset].State != dlq.Held {
				continue
			}
			held++
			action := dlq.Retry
			if w.hasDestinations() && p.view.Open[offset].Destination == "" { // it will never be valid
				action = dlq.Discard
			}
			isForIt := func(c dlq.Command) bool { return c.Offset == offset && c.Action != dlq.DiscardBacklog }
			if !slices.ContainsFunc(pending, isForIt) {
				p.command(action, offset)
			}
		}
	}
	return held
}
