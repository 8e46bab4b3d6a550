package recovery

import (
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/kafka"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// restorable is the one broker of a cluster.
type restorable interface {
	Addr() string
	Backup(dir string) error
	Restore(dir string) error
}

// restoreStory does what happens between the backup and the restore, and returns what happens after the restore.
type restoreStory func(*testing.T, *scenario.Scenario) (afterRestore func())

// TestRestoredBrokerLeavesNothingSkippedOrMistaken takes several connectors through one cold backup and one restore. The
// broker begins a leader epoch at each start, so the new records have the offsets and the epoch of the lost ones.
func TestRestoredBrokerLeavesNothingSkippedOrMistaken(t *testing.T) {
	scenario.Parallel(t)
	broker := startRestorable(t)
	backup := t.TempDir()
	// A frozen instance must stay a member, so its session is long. An instance that ends is a member again
	// after the restore, and holds up its successor for one session, so that session is short.
	const outlastsTheTest, soonOver = "5m", "4s"
	stories := []struct {
		run     restoreStory
		session string
	}{
		{producersAreBackFirst, outlastsTheTest}, {drainComesBeforeTheRewind, outlastsTheTest}, {backlogIsRestoredAway, outlastsTheTest},
		{everythingGoesBackUnseen, soonOver}, {onlyTheSourceGoesBack, soonOver},
	}
	var scenarios []*scenario.Scenario
	for _, story := range stories {
		s := scenario.New(t, scenario.Brokers(broker.Addr()), scenario.Alone(), scenario.Tenants(), withSmallCap,
			scenario.Set("session_timeout", story.session), scenario.Set("drain_timeout", "2s"),
			scenario.Set("retry.backoff", "1h"), scenario.Set("retry.max_backoff", "1h"))
		s.WaiveAudit()
		s.Sidecar.Start()
		scenarios = append(scenarios, s)
	}
	for _, s := range scenarios {
		s.AwaitOwned()
		s.Produce(keptRecords...)
	}
	for _, s := range scenarios {
		s.AwaitFinished()
	}

	scenarios[0].Must(broker.Backup(backup))
	var endings []func()
	for i, story := range stories {
		endings = append(endings, story.run(t, scenarios[i]))
	}
	scenarios[0].Must(broker.Restore(backup))
	for _, s := range scenarios {
		s.ForgetRestored()
	}
	for i, s := range scenarios {
		endings[i]()
		s.Await("the new records to be accepted", func() bool {
			accepted := s.Target.AcceptedBodies()
			return !slices.ContainsFunc(newRecords, func(name string) bool { return !slices.Contains(accepted, name) })
		})
		s.AwaitFinished()
		s.ExpectOwnIdempotencyKeys()
		// The in-process broker does not say where a leader epoch ends until the next has a record, so there a reader goes further back.
		if scenario.OnRealKafka() {
			for _, name := range keptRecords {
				s.RequireSent(name, 1)
			}
		}
	}
}

var (
	keptRecords = scenario.Names("acme/kept-%d", 5)
	lostRecords = scenario.Names("acme/lost-%d", 20)
	newRecords  = slices.Concat([]string{"acme/ann:new"}, scenario.Names("acme/new-%d", 40))
)

// loseRecords produces the records that the restore will lose. The first has a retry an hour away, and the offset that ann:new will get.
func loseRecords(s *scenario.Scenario) {
	s.Target.Answer("acme/ann:lost", http.StatusInternalServerError)
	s.Produce("acme/ann:lost")
	s.Produce(lostRecords...)
	s.AwaitReference("acme/ann:lost", stored.Retrying)
	s.AwaitCommitPast(lostRecords...)
}

// produceNew requires that the new records reuse the offsets and the epoch, so that only content tells them from the lost ones.
func produceNew(t *testing.T, s *scenario.Scenario, lostEpoch int32) {
	t.Helper()
	s.Produce(newRecords...)
	expect.Equal(t, "the first new offset", s.ID(newRecords[0]).Offset, int64(len(keptRecords)))
	expect.Equal(t, "the new records' leader epoch", lastLeaderEpoch(s), lostEpoch)
}

func lastLeaderEpoch(s *scenario.Scenario) int32 {
	records := s.Read(s.Topic)
	return records[len(records)-1].LeaderEpoch
}

func producersAreBackFirst(t *testing.T, s *scenario.Scenario) func() {
	loseRecords(s)
	epoch := lastLeaderEpoch(s)
	s.Sidecar.Freeze()
	return func() {
		produceNew(t, s, epoch)
		s.Sidecar.Thaw()
		expect.Equal(t, "the vanished record's end", s.AwaitDeadLetter("acme/ann:lost").Reason, stored.Lost)
	}
}

func drainComesBeforeTheRewind(t *testing.T, s *scenario.Scenario) func() {
	loseRecords(s)
	release := s.Target.Hang("acme/slow")
	s.Produce("acme/slow")
	s.AwaitRequests("acme/slow", 1)
	epoch := lastLeaderEpoch(s)
	return func() {
		s.Sidecar.AwaitLog("source log truncated")
		// Its offset is where the log now ends, and no record need come for it to be given up.
		expect.Equal(t, "the vanished record's end", s.AwaitDeadLetter("acme/ann:lost").Reason, stored.Lost)
		s.Sidecar.Stop()
		release()
		produceNew(t, s, epoch)
		s.Sidecar.Start()
	}
}

// everythingGoesBackUnseen leaves no trace in Kafka, and no instance that remembers.
func everythingGoesBackUnseen(t *testing.T, s *scenario.Scenario) func() {
	loseRecords(s)
	epoch := lastLeaderEpoch(s)
	s.Sidecar.Kill()
	return func() {
		produceNew(t, s, epoch)
		s.Sidecar.Start()
	}
}

// onlyTheSourceGoesBack puts back the commit and the reference, as if other brokers had kept those.
func onlyTheSourceGoesBack(t *testing.T, s *scenario.Scenario) func() {
	loseRecords(s)
	epoch := lastLeaderEpoch(s)
	s.Sidecar.Stop()
	commits, err := s.Admin.FetchOffsets(s.Context(), s.Group())
	s.Must(err)
	id := s.ID("acme/ann:lost").String()
	var reference kgo.Record
	for _, r := range s.Read(s.ReferenceTopic()) {
		if string(r.Key) == id {
			reference = kgo.Record{Topic: r.Topic, Partition: r.Partition, Key: r.Key, Value: r.Value}
		}
	}
	return func() {
		produceNew(t, s, epoch)
		s.Must(s.Client.ProduceSync(s.Context(), &reference).FirstErr())
		s.Await("the commit to be put back", func() bool {
			return kadm.NewClient(s.Client).CommitAllOffsets(s.Context(), s.Group(), commits.Offsets()) == nil
		})
		if shown := s.Operate(0, "refs", "show", id).Stdout; strings.Contains(shown, "ann:new") {
			t.Errorf("refs show gives the new record for the lost one:\n%s", shown)
		}
		s.Sidecar.Start()
		expect.Equal(t, "the vanished record's end", s.AwaitDeadLetter("acme/ann:lost").Reason, stored.Lost)
	}
}

func backlogIsRestoredAway(t *testing.T, s *scenario.Scenario) func() {
	s.Operate(0, "pause", "--destination", "acme")
	s.Produce(scenario.Names("acme/waiting-%d", 100)...)
	s.AwaitBacklog("acme/waiting-99")
	s.AwaitCommitPast("acme/waiting-99")
	epoch := lastLeaderEpoch(s)
	s.Sidecar.Freeze()
	return func() {
		produceNew(t, s, epoch)
		s.Produce(scenario.Names("acme/later-%d", 100)...)
		s.Sidecar.Thaw() // The pause went with the restore.
		expect.Equal(t, "the backlog's end", s.AwaitDeadLetter("acme/waiting-99").Reason, stored.Lost)
	}
}

func startRestorable(t *testing.T) restorable {
	if scenario.MayLaunchKafka() {
		return scenario.LaunchKafka(t, kafka.Options{HeapMiB: 256}).Brokers[0]
	}
	fake := &restorableFake{dir: t.TempDir(), port: port.Unused(t)}
	if err := fake.start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { fake.cluster.Close() })
	return fake
}

// restorableFake is the in-process broker, with its data in a directory.
type restorableFake struct {
	dir     string
	port    *port.Port
	cluster *kfake.Cluster
}

func (f *restorableFake) Addr() string { return f.port.Addr }

func (f *restorableFake) start() (err error) {
	f.cluster, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second), kfake.DataDir(f.dir),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return f.port.Listen() }))
	if err == nil {
		f.cluster.ShufflePartitionLeaders() // which begins a leader epoch, as Kafka does at a restart
	}
	return err
}

func (f *restorableFake) Backup(dir string) error {
	f.cluster.Close()
	if err := os.CopyFS(dir, os.DirFS(f.dir)); err != nil {
		return err
	}
	return f.start()
}

func (f *restorableFake) Restore(dir string) error {
	f.cluster.Close()
	if err := os.RemoveAll(f.dir); err != nil {
		return err
	}
	if err := os.CopyFS(f.dir, os.DirFS(dir)); err != nil {
		return err
	}
	return f.start()
}
