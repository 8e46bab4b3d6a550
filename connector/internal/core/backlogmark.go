package core

import (
	"time"

	"reseek/dlq"
)

// backlogMark is a flag in a partition's commit that says it may have backlogs. A release of reseek that knows nothing of
// backlogs would lose their records, and the flag makes such a release refuse to start.
//
// Invariant: the group has acknowledged the mark before a backlog is opened, and the mark stays until the last backlog is tombstoned.
type backlogMark struct {
	stage    markStage
	neededAt dlq.Time
}

type markStage uint8

const (
	markAbsent markStage = iota
	markAdding
	markCommitted
	markRemoving // it cannot be added again until this is acknowledged, or an older commit could be taken for the newer
)

// keepMarkFor is how long an unneeded mark stays. That saves two commits, and the wait for one, when backlogs come and go.
const keepMarkFor = 2 * time.Second

func (g *backlogMark) inCommit() bool { return g.stage == markAdding || g.stage == markCommitted }

func (g *backlogMark) noteCommitted(c dlq.Commit) {
	switch {
	case g.stage == markAdding && c.Backlogs:
		g.stage = markCommitted
	case g.stage == markRemoving && !c.Backlogs:
		g.stage = markAbsent
	}
}

// requestBacklogMark asks for the mark to be committed, and reports whether it already is.
func (p *Partition) requestBacklogMark() bool {
	g := &p.backlogs.mark
	g.neededAt = p.instance.now
	if g.stage == markAbsent {
		g.stage = markAdding
	}
	return g.stage == markCommitted
}

func (p *Partition) removeBacklogMarkIfUnneeded() {
	g := &p.backlogs.mark
	unusedFor := p.instance.now.Sub(g.neededAt)
	switch {
	case !g.inCommit():
	case len(p.backlogs.open)+len(p.backlogs.obsolete) > 0:
		g.neededAt = p.instance.now
	case p.draining, g.stage == markCommitted && (unusedFor >= keepMarkFor || unusedFor < 0):
		g.stage = markRemoving
	}
}

// AwaitsBacklogMark reports whether a backlog cannot be opened before the next commit.
func (p *Partition) AwaitsBacklogMark() bool { return p.backlogs.mark.stage == markAdding }
