package connector

import (
	"fmt"
	"math/rand/v2"
	"time"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

const (
	commitInterval = 250 * time.Millisecond
	maxEvents      = 256 // that wait for the loop, and that it takes before it acts
)

// loop is the one goroutine that touches the core. Every other hands it a function to run.
type loop struct {
	session *session
	core    *core.Instance
	owners  map[*core.Partition]*owner
	deleted map[dlq.TopicID]bool // source topics
	events  chan func()
	senders *senders

	committing     bool
	nextCommit     time.Time
	commits        trouble
	nextReport     time.Time
	nextSummary    time.Time
	outage         core.Outage // the last one logged, while it lasts
	outageLoggedAt time.Time
}

func newLoop(s *session) *loop {
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	return &loop{
		session: s, core: core.NewInstance(s.settings, random, dlq.TimeOf(time.Now())),
		owners: map[*core.Partition]*owner{}, deleted: map[dlq.TopicID]bool{},
		events: make(chan func(), maxEvents), senders: newSenders(s),
	}
}

// do has the loop run f, unless the session is over. The loop itself must not call it.
func (l *loop) do(f func()) {
	select {
	case l.events <- f:
	case <-l.session.ctx.Done():
	}
}

func (l *loop) run() {
	l.senders.start()
	defer l.senders.close()
	var wake dlq.Time
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var now time.Time
		advance := func() {
			now = time.Now()
			l.core.Advance(dlq.TimeOf(now))
		}
		select {
		case f := <-l.events:
			advance()
			f()
		case a := <-l.senders.answers:
			advance()
			l.answer(a)
		case <-timer.C:
			advance()
			wake = 0
		case <-l.session.ctx.Done():
			return
		}
		for range len(l.senders.answers) {
			l.answer(<-l.senders.answers)
		}
		for range len(l.events) {
			(<-l.events)()
		}

		l.act()
		l.report(now)
		l.commit(now)
		if next := l.core.Wake(); next != wake {
			wake = next
			timer.Reset(wake.Std().Sub(now))
		}
	}
}

func (l *loop) answer(a answer) {
	if a.abandoned {
		l.core.Abandon(a.request)
	} else {
		l.core.Answer(a.request, a.outcomes)
	}
}

func (l *loop) act() {
	for p := range l.core.Changed() {
		if o := l.owners[p]; o.ctx.Err() == nil {
			actions, _ := p.Take()
			o.act(actions)
		}
	}
	for req := l.core.Next(); req != nil; req = l.core.Next() {
		if o := l.owners[req.Partition]; o.ctx.Err() == nil {
			l.senders.send(o.requests, req)
		} else {
			l.remove(o)
			l.core.Abandon(req)
		}
	}
}

func (l *loop) add(o *owner, takeover core.Takeover) {
	o.core = l.core.Add(takeover)
	o.committed = o.core.Commit()
	l.owners[o.core] = o
	l.checkSource(o) // it may have been deleted during the takeover
}

func (l *loop) remove(o *owner) {
	if l.owners[o.core] == o {
		delete(l.owners, o.core)
		l.core.Remove(o.core)
	}
}

// sourcesChanged passes a refresh of the sources on to the owners.
func (l *loop) sourcesChanged(deleted []dlq.Topic) {
	for _, topic := range deleted {
		l.deleted[topic.ID] = true
	}
	for _, topic := range l.session.sources.all() {
		delete(l.deleted, topic.ID)
	}
	for _, o := range l.owners {
		l.checkSource(o)
	}
}

func (l *loop) checkSource(o *owner) {
	if !o.deleted && l.deleted[o.topicID] {
		o.deleted = true
		o.stopRead()
		o.core.Deleted(o.logEnd.Load())
	}
	if !o.deleted {
		o.updateSource()
	} else if l.session.sources.exists(o.partition.Topic) {
		signal(o.outdated)
	}
}

// commit sends the commits that have moved, one request at a time, and at once for a partition that has drained.
func (l *loop) commit(now time.Time) {
	due := !now.Before(l.nextCommit)
	if !due && !l.core.Draining() {
		return
	}
	for _, o := range l.owners {
		if o.ctx.Err() != nil {
			l.remove(o)
		} else if o.draining && o.core.Drained() {
			if o.deleted || o.commit() == o.committed {
				signal(o.drained)
			} else if l.commits.since.IsZero() {
				due = true
			}
		}
	}
	if !due || l.committing {
		return
	}
	l.nextCommit = now.Add(commitInterval)
	var commits []*pendingCommit
	var owners []*owner
	for _, o := range l.owners {
		if commit := o.commit(); commit != o.committed && !o.deleted {
			commits, owners = append(commits, &pendingCommit{owned: o.ctx, partition: o.partition, commit: commit}), append(owners, o)
		}
	}
	if l.committing = len(commits) > 0; l.committing {
		l.session.tasks.Go(func() {
			l.session.group.commit(commits)
			l.do(func() { l.committed(owners, commits) })
		})
	}
}

// commit returns what the group should hold for the partition.
func (o *owner) commit() dlq.Commit {
	commit := o.core.Commit()
	commit.Condition = o.condition
	return commit
}

func (l *loop) committed(owners []*owner, commits []*pendingCommit) {
	var failure error
	for i, c := range commits {
		switch o := owners[i]; {
		case o.ctx.Err() != nil:
		case c.err != nil:
			failure = fmt.Errorf("commit %s to group %q: %w", c.partition, l.session.settings.Group, c.err)
		default:
			o.committed = c.commit
			o.core.Committed(c.commit)
		}
	}
	l.committing = false
	l.commits.note(l.session.log, "cannot commit", failure)
}
