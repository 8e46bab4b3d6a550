package simulation

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var runMutants = flag.Bool("mutants", false, "break each rule in turn, and expect the simulation to notice")

// mutants each break one rule, by replacing a piece of the source.
var mutants = []struct{ rule, file, original, broken string }{
	{
		"a null value is copied before it gets a reference", "../core/copies.go",
		"e.Null && (p.source.Compacts || p.source.Unknown)", "false",
	},
	{
		"only a record with a value can be superseded", "../core/finish.go",
		"compacted && p.source.Compacts && !e.Null", "compacted && p.source.Compacts",
	},
	{
		"the commit waits for a record's outcome", "../core/finish.go",
		"p.writes.outcomes.bytes += bytes", "p.writes.outcomes.bytes += bytes; if !e.hasReference { p.window.markCommittable(e) }",
	},
	{
		"what a backlog skips unread has an outcome", "../core/outcome.go",
		"range p.writes.outcomes.ranges {", "range p.writes.outcomes.ranges[:0] {",
	},
	{
		"a stale write is ignored", "../../../dlq/store_ledger.go",
		"if stale && (", "if false && (",
	},
	{
		"an old stale write is believed", "../../../dlq/store_ledger.go",
		"(c.Recent || ", "(true || ",
	},
	{
		"the owner overwrites stale writes", "../core/partition.go",
		"\tp.overwriteStaleWrites()\n", "",
	},
	{
		"nothing is sent once membership lapses", "../dispatch/request.go",
		"case d.now >= d.lease:", "case false:",
	},
	{
		"the tombstones of a key land in order", "../core/writes.go",
		"w.roundFinalWrites = takeRound(&w.finalWrites)", "w.roundFinalWrites = takeRound(&w.finalWrites); slices.Reverse(w.roundFinalWrites)",
	},
	{
		"a key goes on only when its tombstones are acknowledged", "../core/queue.go",
		" && (q.head.hasReference || q.tombstones == 0)", "",
	},
	{
		"the commit passes a record that followed others only when their tombstones are acknowledged", "../core/finish.go",
		"case p.followedTombstones(e):", "case false:",
	},
	{
		"a record that follows a failed one in its batch goes back to its place", "../dispatch/unsent.go",
		"case outcomes != nil && letsKeyGoOn(&outcomes[i]):", "case true:",
	},
	{
		"a sink is told which records of a batch must stay in order", "../dispatch/batch.go",
		"item.OrderKey = next.orderKey", "",
	},
	{
		"a record that an operator holds does not follow in a batch", "../core/follow.go",
		"e.State == dlq.Waiting && ", "e.State != dlq.Unreadable && ",
	},
	{
		"a batch takes no record of a partition that may not send", "../dispatch/batch.go",
		"stopped || other.Partition().Topic()", "stopped && false || other.Partition().Topic()",
	},
	{
		"commands apply only below the commit", "../core/command.go",
		"!busy && (e.ofOldLog || c.Offset < p.progress.committed)", "!busy && e.phase != unqueued",
	},
	{
		"a reference at or above the commit waits for the reader", "../core/partition.go",
		"e.ofOldLog || e.offset < p.position {", "true {",
	},
	{
		"the cap never blocks reading up to the highest reference", "../core/cap.go",
		"if e.offset > p.highestReferenced && p.AtCap() {", "if p.AtCap() {",
	},
	{
		"a recreated topic waits for the references of the old one", "../core/oldlog.go",
		"return p.oldLogRecords > 0 || ", "return ",
	},
	{
		"a commit of the old topic is not used for the new one", "../core/resume.go",
		"case c == nil, c.TopicID != none && c.TopicID != e.TopicID:", "case c == nil:",
	},
	{
		"lost offsets stop the connector", "../core/resume.go",
		"return start, ErrOffsetsLost", "return start, nil",
	},
	{
		"a deleted reference topic stops the connector", "../core/resume.go",
		"return start, ErrReferencesLost", "return start, nil",
	},
	{
		"a lost dead letter is not redriven", "../../../dlq/model_command.go",
		"return nil, 0, errNoPayload", "return &Record{ID: d.ID}, 0, nil",
	},
	{
		"the commit waits for the reference", "../core/openreference.go",
		"\tp.watchRetention(e)\n", "\tp.watchRetention(e)\n\tp.window.markCommittable(e)\n",
	},
	{
		"a referenced record is copied before retention", "../core/partition.go",
		"\t\tp.copyReferencesAtRisk()\n", "",
	},
	{
		"nothing else is copied", "../core/copies.go",
		"return p.nearRemoval(e.Timestamp, e.offset) || ", "return true || ",
	},
	{
		"a drain commits past all that is finished", "../core/finish.go",
		"p.highestFinished = max(p.highestFinished, e.offset)", "",
	},
	{
		"a try counts only when the record fails alone", "../dispatch/answer.go",
		"case min(outcome.Shared, len(a.request.Items)) > 1:", "case false:",
	},
	{
		"a batch that fails is split", "../dispatch/batch.go",
		"if h.BatchLimit() > 0 {", "if false {",
	},
	{
		"the later records of a failing key get references", "../core/openreference.go",
		"if p.isOneQueue() || !p.queueIsStuck(q)", "if true || !p.queueIsStuck(q)",
	},
	{
		"a record is sent only from a ready phase", "../core/transition.go",
		`{"readyRetry", scheduledOr(sending)}`, `{"readyRetry", scheduled}`,
	},
	{
		"a missing connection spends no attempt", "../health/attempts.go",
		"case outcome.Result == sink.Unreachable, kind == sink.TokenServerScope:", "case false:",
	},
	{
		"an outage of 500s spends no attempt", "../health/attempts.go",
		"return t.failsManyKeys() || sentIntoOne || ", "return sentIntoOne || ",
	},
	{
		"nor does it after a change of owner", "../dispatch/dispatcher.go",
		"to.ensureHealth().InheritOutage(e.status)", "to.ensureHealth()",
	},
	{
		"a reference shows that its failure did not count", "../dispatch/answer.go",
		"f.Failures = max(past.Failures, past.Attempts) + 1", "f.Failures = past.Attempts",
	},
	{
		"a first refusal spends no attempt", "../health/attempts.go",
		" && before.refused && acceptedBetween", " && (acceptedBetween || true)",
	},
	{
		"congestion spends no attempt", "../health/attempts.go",
		"return byLoad || ", "return byLoad && false || ",
	},
	{
		"a scope that is down spends no attempt", "../health/attempts.go",
		"\t\treturn InPart\n", "\t\treturn OwnFault\n",
	},
	{
		"an outage stops the reading", "../health/outage.go",
		"return t.probes.since != 0", "return false",
	},
	{
		"an outage is probed", "../dispatch/candidate.go",
		"case due > d.now:", "case true:",
	},
	{
		"a quota sets a pace", "../dispatch/candidate.go",
		"rate.set(d.now, min(pace, ceiling))", "rate.set(d.now, ceiling)",
	},
	{
		"a pace that is too low rises", "../health/pace.go",
		"case !p.round.waited: //", "case true: //",
	},
	{
		"a queue lowers the limit", "../health/target.go",
		"return t.limit.value", "return t.limit.ceiling",
	},
	{
		"concurrency is a ceiling", "../health/limit.go",
		"l.value = min(2*l.value, l.ceiling)", "l.value = 2*l.value + 1",
	},
	{
		"rate_limit is a ceiling", "../dispatch/request.go",
		"d.charge(req, 1)", "",
	},
	{
		"the commit waits for a backlog to be stored", "../core/backlog.go",
		"\t\tp.clearPayload(e)\n", "\t\tp.clearPayload(e)\n\t\tp.window.markCommittable(e)\n",
	},
	{
		"a cursor's references are stored before its new offset", "../core/backlogwrites.go",
		"return e.dirty || e.copyFirst", "return false",
	},
	{
		"a reference that a backlog covers waits for the cursor", "../core/backlog.go",
		"if b == nil || e.ofOldLog ||", "if true || e.ofOldLog ||",
	},
	{
		"the reader waits while a backlog ends", "../core/backlog.go",
		"b.stored && !ending &&", "b.stored && (!ending || true) &&",
	},
	{
		"a backlog's key holds its owner's epoch", "../core/backlog.go",
		"Epoch: p.epoch}", "Epoch: 0}",
	},
	{
		"a record that a scan meets again gets no second reference", "../core/cursor.go",
		"other := p.references[m.offset]; other != nil", "other := p.references[m.offset]; false",
	},
	{
		"a record leaves its destination's backlog only for its key's, or for a reference", "../core/cursor.go",
		"inner.last = max(inner.last, m.offset)", "",
	},
	{
		"a change of settings under a backlog is refused", "../core/resume.go",
		"if b.DestinationBy != settings.Destinations.By ||", "if",
	},
	{
		"a backlog whose log is gone ends in a dead letter", "../core/backlogloss.go",
		"\tp.writeLoss(b, from, last, cause)", "\t_, _, _ = from, last, cause",
	},
	{
		"a backlog is copied before retention", "../core/cursor.go",
		"want.limit = copyStepSize", "",
	},
	{
		"a backlog's commit stops an earlier release", "../core/partition.go",
		", Backlogs: p.backlogs.mark.inCommit(),", ", Backlogs: p.backlogs.mark.stage == markAdding,",
	},
	{
		"no backlog is opened beside an earlier release", "../core/cap.go",
		"return p.instance.backlogsAllowed && ", "return ",
	},
	{
		"a record in a backlog is not replayed", "../core/command.go",
		"opens && p.backlogCovering(c.Offset, c.Opens) != nil:", "false:",
	},
	{
		"backlogs count in the time left before retention", "../core/census.go",
		"earliest(&c.OldestUncopied, b.Timestamp)", "",
	},
	{
		"a commit has the trail of what was read", "../core/partition.go",
		"Trail: p.trail, ContentKeys", "ContentKeys",
	},
	{
		"a log is read again from the last record that it is known to have kept", "../../../dlq/model_cut.go",
		"&Cut{Resume: floor, ", "&Cut{Resume: found.gone, ",
	},
	{
		"a record where there was only a marker shows a cut", "../../../dlq/model_cut.go",
		"from > 0 && from < t.next", "from > 0 && false",
	},
	{
		"a record is known by its content as well as its place", "../../../dlq/model_want.go",
		" && w.MatchesContent(r.Timestamp, HashKey(r.Key))", "",
	},
	{
		"a scan of a log that was cut counts for nothing", "../core/cursor.go",
		"scan.distrusted || ", "",
	},
	{
		"a record at a reused offset has its content in its key", "../core/oldlog.go",
		"p.contentKeys.WithCut(p.cut.Likely)", "p.contentKeys",
	},
	{
		"a record that a cut spared keeps its key", "../core/oldlog.go",
		"WithCut(p.cut.Likely)", "WithCut(p.cut.Resume)",
	},
	{
		"a backlog ends at a cut only once that is committed", "../core/cursor.go",
		", !p.cutIsStored():", ":",
	},
	{
		"a partition's backlogs share one scan", "../core/cursor.go",
		"return b.scan != nil || ", "return ",
	},
	{
		"only failing keys make a partition wait", "../core/cap.go",
		"case !p.usesBacklogs(), ", "case true, ",
	},
	{
		"the records of a delayed destination leave the window", "../core/openreference.go",
		"if e.isUnsent() && (", "if false && (",
	},
	{
		"a redrive that follows a resolution changes nothing", "../core/resolutions.go",
		"late := rs.resolved[letter].covers(c.Resolves)", "late := false",
	},
	{
		"of two redrives that wait, only the first is applied", "../core/resolutions.go",
		"\t\trs.resolve(c.Resolves)\n", "",
	},
	{
		"a discard that follows a redrive does not stop it", "../core/resolutions.go",
		"\tif !r.Final() {", "\tif false {",
	},
}

func TestTheSimulationCatchesEachBrokenRule(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.rule, func(t *testing.T) {
			source, err := os.ReadFile(m.file)
			if err != nil {
				t.Fatal(err)
			}
			if n := strings.Count(string(source), m.original); n != 1 {
				t.Fatalf("%s has %q %d times, so the mutant no longer names one place", m.file, m.original, n)
			}
			if !*runMutants {
				t.Skip("each mutant is a build of its own; run them with make mutants")
			}
			overlay := writeOverlay(t, m.file, strings.Replace(string(source), m.original, m.broken, 1))
			output, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay,
				"-run", "TestPromisesHold", ".", "-schedules", "30000", "-failures", "1").CombinedOutput()
			caught := regexp.MustCompile(`(?s)check (\S+):.*?-seed (\d+)`).FindSubmatch(output)
			if caught == nil {
				t.Fatalf("no check failed:\n%s", output)
			}
			seed, err := strconv.ParseUint(string(caught[2]), 10, 64)
			if broken := newWorld(seed, nil).run(); err != nil || broken != "" {
				t.Fatalf("seed %s fails without the mutant too: %s", caught[2], broken)
			}
			t.Logf("caught by %s at seed %s", caught[1], caught[2])
		})
	}
}

// writeOverlay returns a file that has the go command compile content in place of path.
func writeOverlay(t *testing.T, path, content string) string {
	t.Helper()
	dir := t.TempDir()
	mutant, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	absolute, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {absolute: mutant}})
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{mutant: []byte(content), overlay: replace} {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return overlay
}
