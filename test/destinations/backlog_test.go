package destinations

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// smallCap is the retry.max_references of the scenarios in this file.
const smallCap = 40

var withSmallCap = scenario.Set("retry.max_references", fmt.Sprint(smallCap))

// produceInTurns writes one record of each list after another. The lists are equally long.
func produceInTurns(s *scenario.Scenario, at time.Time, lists ...[]string) {
	var names []string
	for i := range lists[0] {
		for _, list := range lists {
			names = append(names, list[i])
		}
	}
	s.ProduceStamped(at, names...)
}

// backlogKind is one of the two things that a backlog can be for.
type backlogKind struct {
	name     string
	options  []scenario.Option
	stuck    string // the format of the names of the records that wait
	healthy  string
	selector stored.Selector
	answer   func(s *scenario.Scenario, status int)
	failure  int
}

var (
	keyBacklog = backlogKind{
		name: "of a key", options: []scenario.Option{withSmallCap},
		stuck: "ann:%d", healthy: "order-%d", selector: stored.Selector{KeyHash: stored.KeyHash([]byte("ann"))},
		answer: func(s *scenario.Scenario, status int) { s.Target.AnswerKey("ann", status) }, failure: http.StatusInternalServerError,
	}
	tenantBacklog = backlogKind{
		name: "of a tenant", options: []scenario.Option{withSmallCap, scenario.Tenants()},
		stuck: "acme/order-%d", healthy: "bolt/order-%d", selector: stored.Selector{Destination: "acme"},
		answer: func(s *scenario.Scenario, status int) { s.Target.AnswerTenant("acme", status) }, failure: http.StatusServiceUnavailable,
	}
)

// open starts a scenario that has a backlog.
func (k backlogKind) open(t *testing.T) (s *scenario.Scenario, stuck []string) {
	t.Helper()
	s = scenario.Start(t, k.options...)
	return s, k.pileUp(t, s, time.Now())
}

// pileUp produces five times the cap of failing records, between healthy ones, and waits until the last is in a backlog.
func (k backlogKind) pileUp(t *testing.T, s *scenario.Scenario, at time.Time) (stuck []string) {
	t.Helper()
	k.answer(s, k.failure)
	stuck = scenario.Names(k.stuck, 5*smallCap)
	healthy := scenario.Names(k.healthy, len(stuck))
	produceInTurns(s, at, stuck, healthy)

	s.AwaitAccepted(healthy...)
	s.AwaitCommitPast(healthy...)
	expect.Equal(t, "what the backlog picks", s.AwaitBacklog(stuck[len(stuck)-1]).Selector, k.selector)
	return stuck
}

// requireLostRanges requires that each dead letter is of lost records, and that each range says whose they were.
func (k backlogKind) requireLostRanges(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	ranges := 0
	for _, letter := range s.DeadLetters() {
		isRange := letter.LastOffset > letter.ID.Offset
		if letter.Reason != stored.Lost || isRange && letter.Selector != k.selector {
			t.Errorf("got dead letter %s, which picks %+v", letter, letter.Selector)
		}
		if isRange {
			ranges++
		}
	}
	if ranges == 0 {
		t.Error("no dead letter names a range")
	}
}

func TestStuckKeyPassesTheCapWhileOtherKeysGoOn(t *testing.T) {
	s, stuck := keyBacklog.open(t)
	referenced := func() (n int) {
		references := s.References()
		for _, name := range stuck {
			if len(references[s.ID(name)]) > 0 {
				n++
			}
		}
		return n
	}
	atTheCap := referenced()
	if atTheCap > 2*smallCap {
		t.Errorf("%d records got a reference, with a cap of %d", atTheCap, smallCap)
	}

	// These are more than one step of the backlog's cursor. Another key can still fail, and be retried.
	more := scenario.Names("ann:more-%d", 1200)
	stuck = append(stuck, more...)
	s.Target.Answer("bob:1", http.StatusInternalServerError, http.StatusOK)
	s.Produce(slices.Concat(more, []string{"bob:1", "bob:2"})...)
	s.AwaitAccepted("bob:1", "bob:2")
	s.AwaitCommitPast("bob:2")
	expect.Equal(t, "records of the stuck key with a reference", referenced(), atTheCap)
	s.Sidecar.AwaitLog("backlog opened", "key_hash", keyBacklog.selector.KeyHash)

	keyBacklog.answer(s, http.StatusOK)
	s.Produce("ann:while it drains")
	s.AwaitAccepted(stuck...)
	s.AwaitFinished()
	s.LetOthersPass("ann:afterwards")
	s.Sidecar.AwaitLog("backlog ended", "key_hash", keyBacklog.selector.KeyHash)
	s.RequireNoRepeats()
	s.RequireNoDeadLetters()
}

func TestDeadTenantOutlastsACrashARebalanceAndTwentyTimesTheCap(t *testing.T) {
	// A backlog may have three steps of 32 records open at any cap. At smallCap, that alone could exceed what this test allows.
	limit := 2 * smallCap
	if scenario.OnRealKafka() {
		limit = 1500
	}
	s := scenario.New(t, scenario.Tenants(), scenario.Partitions(2), scenario.Set("retry.max_references", fmt.Sprint(limit)),
		scenario.Set("retry.max_attempts", "3"), scenario.Set("session_timeout", "6s"), scenario.WaitLimit(2*time.Minute))
	s.Target.AnswerTenant("acme", http.StatusServiceUnavailable)
	s.Sidecar.Static().Start()

	// Records that were read before an outage shows may all get references, and here they would outnumber the cap.
	dead := scenario.Names("acme/first-%d", 8)
	s.Produce(dead...)
	s.LetOthersPass("bolt/first")
	s.Sidecar.AwaitLog("destination down", "destination", "acme")

	// Each stage adds five times the cap, with the same keys for both tenants. It ends when both partitions' commits have
	// passed it, since a new owner would read the rest before the outage shows to it.
	stage := func(name string) {
		var acme, bolt []string
		for i := range 5 * limit {
			record := fmt.Sprintf("customer-%d:%s %d", i%20, name, i)
			acme, bolt = append(acme, "acme/"+record), append(bolt, "bolt/"+record)
		}
		dead = append(dead, acme...)
		produceInTurns(s, time.Now(), acme, bolt)
		s.AwaitAccepted(bolt...)
		s.AwaitCommitPast(acme...)
		if len(s.Backlogs()) == 0 {
			t.Errorf("no backlog is open %s", name)
		}
	}
	stage("at first")
	s.Sidecar.Kill()
	s.Sidecar.Start()
	stage("after the crash")
	joiner := s.AddInstance()
	joiner.Start()
	stage("during the rebalance")
	s.AwaitShare(joiner, 1)
	stage("after the rebalance")
	if open := len(s.References().Open()); open > 3*limit {
		t.Errorf("%d references are open on two instances, each with a cap of %d", open, limit)
	}

	s.Target.AnswerTenant("acme", http.StatusOK)
	s.AwaitAccepted(dead...) // The closing audit checks their order.
	s.AwaitFinished()
	s.RequireNoDeadLetters()
}

func TestWhatABacklogPicksByCannotChangeWhileItIsOpen(t *testing.T) {
	s, stuck := tenantBacklog.open(t)
	s.Sidecar.Stop()
	tenantBacklog.answer(s, http.StatusOK)
	s.Produce("bolt/late")
	requests := s.Target.Counts().Requests

	for _, change := range []struct{ setting, value, remedy string }{
		{"destinations.by", `"{key}"`, "{header.tenant}"},
		{"destinations.by", "", "{header.tenant}"},
		{"ordering", "none", "key"},
	} {
		original := s.Settings[change.setting]
		s.Settings[change.setting] = change.value
		s.Sidecar.Start()
		s.Sidecar.AwaitFailure("backlog", change.setting, change.remedy)
		s.Settings[change.setting] = original
	}
	expect.Equal(t, "requests", s.Target.Counts().Requests, requests)

	s.Sidecar.Start()
	s.AwaitAccepted(append(stuck, "bolt/late")...)
	s.AwaitFinished()

	// With the backlog gone, the change is taken.
	s.Sidecar.Stop()
	s.Settings["destinations.by"] = `"eu-{header.tenant}"`
	s.Sidecar.Start()
	s.LetOthersPass("acme/afterwards")
}

func TestBacklogIsCopiedWhenRetentionNearsIt(t *testing.T) {
	s := scenario.Start(t, scenario.Tenants(), withSmallCap, scenario.TopicConfig("retention.ms", "16000"))
	// Kafka goes by a segment's newest timestamp, so this leaves it to the test when the records go.
	s.ProduceStamped(time.Now().Add(30*time.Minute), "bolt/pin")
	stuck := tenantBacklog.pileUp(t, s, time.Now().Add(-4*time.Second))

	s.AwaitCopied(stuck...)
	for key, c := range s.Copies() {
		if !strings.HasPrefix(string(c.Value), "acme/") {
			t.Errorf("%s was copied, though it had been delivered", key)
		}
	}
	s.LetOthersPass("bolt/meanwhile")
	s.RemoveThrough(stuck[len(stuck)-1])
	s.Sidecar.Stop() // Nothing survives in memory.

	tenantBacklog.answer(s, http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted(stuck...)
	s.AwaitFinished()
	s.RequireNoDeadLetters()
	s.AwaitCopiesRemoved()
}

func TestRecordsRemovedUnderABacklogAreNamedAsLost(t *testing.T) {
	t.Parallel()
	for _, kind := range []backlogKind{keyBacklog, tenantBacklog} {
		t.Run(kind.name, func(t *testing.T) {
			s, stuck := kind.open(t)
			removed, kept := stuck[:4*smallCap], stuck[4*smallCap:]
			s.Sidecar.Stop()
			s.RemoveThrough(removed[len(removed)-1])

			kind.answer(s, http.StatusOK)
			s.Sidecar.Start()
			s.AwaitAccepted(kept...)
			s.AwaitFinished()
			kind.requireLostRanges(t, s)
			for _, letter := range s.DeadLetters() {
				if letter.Covers(s.ID(kept[0])) {
					t.Errorf("dead letter %s names a record that Kafka still has", letter)
				}
			}
		})
	}
}

func TestBacklogOfARecreatedTopicIsNamedAsLost(t *testing.T) {
	s, stuck := tenantBacklog.open(t)
	s.WaiveAudit()
	s.RemoveTopic(s.Topic)
	s.CreateTopic(s.Topic, 1, nil)
	s.Client.PurgeTopicsFromClient(s.Topic)
	for _, name := range stuck {
		s.AwaitDeadLetter(name)
	}
	tenantBacklog.requireLostRanges(t, s)

	// The new topic's records reach the offsets that the backlog covered, and are not held by it.
	tenantBacklog.answer(s, http.StatusOK)
	fresh := scenario.Names("acme/fresh-%d", len(stuck))
	s.Produce(fresh...)
	s.Await("the new topic's records", func() bool { return s.Target.AcceptedOfTenant("acme") >= len(fresh) })
	s.AwaitNoBacklog()
	accepted := s.Target.AcceptedBodies()
	for _, name := range fresh {
		if !slices.Contains(accepted, name) {
			t.Errorf("%s was not delivered", name)
		}
	}
}

func TestBacklogWithNoReferenceAheadOfItOutlastsSizeRetention(t *testing.T) {
	s := scenario.Start(t, scenario.Tenants(), withSmallCap, scenario.TopicConfig("retention.bytes", fmt.Sprint(4<<20)))
	s.Operate(0, "pause", "--destination", "acme")
	stuck := tenantBacklog.pileUp(t, s, time.Now())
	referenced := len(s.References().Open())
	s.ExpectDropped(stuck[:referenced]...)
	s.Operate(0, "refs", "discard", "--destination", "acme", "--state", "waiting", "--yes")

	filler := make([]*kgo.Record, 48)
	for i := range filler {
		filler[i] = s.Named("bolt/filler")
		filler[i].Value = make([]byte, 64<<10)
		rand.Read(filler[i].Value) // Retention counts compressed bytes.
	}
	s.ProduceRecords(filler...)
	s.AwaitCopied(stuck[referenced:]...)

	tenantBacklog.answer(s, http.StatusOK)
	s.Operate(0, "resume", "--destination", "acme")
	s.AwaitAccepted(stuck[referenced:]...)
}

func TestBacklogOutlastsTransactionsAndACompactedReferenceTopic(t *testing.T) {
	s, stuck := keyBacklog.open(t)
	producer := s.NewClient(kgo.TransactionalID(s.Unique("producer")))
	begin := func(names []string) (records []*kgo.Record) {
		for _, name := range names {
			records = append(records, s.Named(name))
		}
		s.Must(producer.BeginTransaction())
		s.Must(producer.ProduceSync(s.Context(), records...).FirstErr())
		return records
	}
	// Each transaction is longer than a step of the cursor, so that scans begin in the middle of one.
	for round := range 3 {
		begin(scenario.Names(fmt.Sprint("ann:aborted ", round, "-%d"), 50))
		plain := fmt.Sprint("ann:plain ", round)
		s.Produce(plain)
		s.Must(producer.EndTransaction(s.Context(), kgo.TryAbort))
		committed := scenario.Names(fmt.Sprint("ann:committed ", round, "-%d"), 50)
		s.Expect(begin(committed)...)
		s.Must(producer.EndTransaction(s.Context(), kgo.TryCommit))
		stuck = slices.Concat(stuck, []string{plain}, committed)
	}
	s.AwaitCommitPast(stuck...)
	s.Sidecar.Stop()
	s.Sidecar.Start() // which stores the backlog under another key
	s.LetOthersPass("bob:1")
	s.Sidecar.Stop()
	expect.Equal(t, "open backlogs", len(s.Backlogs()), 1) // The scenario must read the old key's tombstone while Kafka has it.
	s.AlterTopic(s.ReferenceTopic(), map[string]string{"delete.retention.ms": "0"})
	s.Compact(s.ReferenceTopic(), func(records []*kgo.Record) bool {
		return len(slices.DeleteFunc(records, func(r *kgo.Record) bool { return !strings.HasPrefix(string(r.Key), "!backlog/") })) == 1
	})

	s.AlterTopic(s.ReferenceTopic(), map[string]string{"delete.retention.ms": "86400000"}) // so that the scenario sees the later tombstones

	begin([]string{"ann:left open"})
	keyBacklog.answer(s, http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted(stuck...)
	s.AwaitNoBacklog()
	s.Must(producer.EndTransaction(s.Context(), kgo.TryAbort))
	expect.Equal(t, "accepted records", len(s.Target.AcceptedBodies()), len(stuck)+5*smallCap+1)
}

func TestDiscardOfADestinationsBacklogsOutlastsACrashAndSparesTheOthers(t *testing.T) {
	s := scenario.New(t, scenario.Tenants(), scenario.Partitions(2), withSmallCap)
	s.Sidecar.Static().Start()
	s.Target.AnswerTenant("acme", http.StatusServiceUnavailable)
	s.Target.AnswerTenant("bolt", http.StatusServiceUnavailable)
	dropped, kept := scenario.Names("acme/order-%d", 10*smallCap), scenario.Names("bolt/order-%d", 10*smallCap)
	healthy := scenario.Names("calm/order-%d", 10*smallCap)
	produceInTurns(s, time.Now(), dropped, kept, healthy)
	s.ExpectDropped(dropped...)
	for _, name := range healthy[len(healthy)-8:] {
		s.AwaitCommitPast(name)
	}
	expect.Equal(t, "backlogs", len(s.Backlogs()), 4)

	printed := s.Operate(0, "refs", "discard", "--destination", "acme", "--yes").Stdout
	expect.Equal(t, "backlogs discarded", strings.Count(printed, `Discarded the backlog of destination "acme"`), 2)
	s.Sidecar.Kill()
	s.Target.AnswerTenant("acme", http.StatusOK)
	s.Target.AnswerTenant("bolt", http.StatusOK)
	s.Sidecar.Start()
	s.Produce("acme/order-0:later")
	s.AwaitAccepted(append(kept, "acme/order-0:later")...)
	s.AwaitFinished()
	expect.Equal(t, "accepted records of the discarded tenant", s.Target.AcceptedOfTenant("acme"), 1)
}
