package storage

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// fixtureCap is the retry.max_references under which the fixtures of format 2 are made.
const fixtureCap = 24

// fixturePile names more records of one key than fixtureCap.
func fixturePile(key string) []string { return scenario.Names(key+":%d", fixtureCap+8) }

// fixtureFirsts are of enough keys to show that their destination is down.
var fixtureFirsts = scenario.Names("dead/first-%d", 8)

func newBacklogFixtureScenario(t *testing.T) *scenario.Scenario {
	s := scenario.New(t, scenario.Tenants(), scenario.Set("retry.max_references", fmt.Sprint(fixtureCap)), scenario.TopicConfig("retention.ms", "-1"))
	waiveAuditOfFixtures(t, s)
	return s
}

// TestFixturesHaveAllThatDestinationsStore fails once destinations or backlogs store a field that no fixture has.
func TestFixturesHaveAllThatDestinationsStore(t *testing.T) {
	s := newBacklogFixtureScenario(t)
	set := storeBacklogs(s)
	expect.Equal(t, "open backlogs", len(s.Backlogs()), 2)
	requireFixturesFor(t, s, set, "v2")
}

// storeBacklogs has the binary write all that format 2 adds, and leaves it stopped with a key's and a destination's backlog open.
func storeBacklogs(s *scenario.Scenario) fixtureSet {
	set := fixtureSet{Name: s.Name, TopicIDs: map[string]string{}}
	pileUp := func(key string) (last string) {
		names := fixturePile(key)
		for _, name := range names {
			s.Target.Answer(name, http.StatusInternalServerError)
		}
		s.Produce(names...)
		last = names[len(names)-1]
		s.AwaitBacklog(last)
		s.AwaitCommitPast(last)
		return last
	}
	s.Sidecar.Start()

	// A backlog that Kafka removes. The set keeps its records, since their references are checked against them.
	last := pileUp("acme/gone")
	s.Sidecar.Stop()
	removed := fixtureRecords(s.Read(s.Topic))
	s.RemoveThrough(last)
	s.Sidecar.StartWith(nil, "run", "-c", s.Sidecar.Mount(nil))
	s.AwaitDeadLetter(last)
	s.AwaitFinished()

	pileUp("acme/unwanted")
	s.Operate(0, "refs", "discard", "--destination", "acme", "--key", "unwanted", "--yes")
	s.AwaitFinished()

	s.Target.Answer("acme/rejected", http.StatusOK, http.StatusUnprocessableEntity)
	s.LetOthersPass("acme/rejected")
	s.Operate(0, "replay", s.ID("acme/rejected").String(), "--yes")
	s.AwaitDeadLetter("acme/rejected")

	s.Target.AnswerTenant("dead", http.StatusServiceUnavailable)
	s.Produce(fixtureFirsts...)
	s.LetOthersPass("acme/meanwhile")
	s.AwaitReport("dead down")
	pileUp("acme/stuck")
	s.Operate(0, "pause", "--destination", "dead")
	pileUp("dead/order")
	set.Commits = append(set.Commits, fixtureCommit(s.AwaitCommitsWith(1, "2 backlogs open")))

	s.Operate(0, "pause", "--destination", "acme")
	s.Operate(0, "resume", "--destination", "acme")
	storeStaleConfig(s)
	s.Sidecar.Stop()
	set.Commits = append(set.Commits, fixtureCommit(s.AwaitCommitsWith(1, `"backlogs":true`)))

	set.readTopics(s)
	set.Source = slices.Concat(removed, set.Source)
	return set
}

// storeStaleConfig has the instance take a setting that needs a restart, and then refuse a config.
func storeStaleConfig(s *scenario.Scenario) {
	for _, change := range [][2]string{{"kafka.client_id", "other"}, {"kafka.brokers", "[other.invalid]"}} {
		before := s.Global[change[0]]
		s.Global[change[0]] = change[1]
		s.Sidecar.Mount(nil)
		s.Sidecar.Reload()
		s.Global[change[0]] = before
	}
	s.Await("status to tell of the refusal", func() bool { return strings.Contains(s.Operate(0, "status").Stdout, "refused to reload") })
}

func TestBacklogsOfEveryReleaseAreDeliveredInOrder(t *testing.T) {
	t.Parallel()
	for _, path := range fixturePaths(t, "v2") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := newBacklogFixtureScenario(t)
			plant(t, s, path)
			if scenario.OnRealKafka() {
				open := s.Backlogs()
				want := []string{string(open[0].Raw.Key), string(open[1].Raw.Key)}
				expect.Equal(t, "backlogs that the manual's recipe lists", listBacklogsWithKcat(s), slices.Sorted(slices.Values(want)))
			}
			acceptedOfKey := func(key string) []string {
				return slices.DeleteFunc(s.Target.AcceptedBodies(), func(name string) bool { return !strings.HasPrefix(name, key+":") })
			}

			s.Sidecar.Start()
			s.Await("the stuck key's records", func() bool { return len(acceptedOfKey("acme/stuck")) >= len(fixturePile("acme/stuck")) })
			expect.Equal(t, "records of the paused destination", s.Target.AcceptedOfTenant("dead"), 0)
			s.Operate(0, "resume", "--destination", "dead")
			s.AwaitFinished()

			for _, key := range []string{"acme/stuck", "dead/order"} {
				expect.Equal(t, "records of "+key, acceptedOfKey(key), fixturePile(key))
			}
			waiting := slices.Concat(fixturePile("acme/stuck"), fixturePile("dead/order"), fixtureFirsts)
			expect.Equal(t, "delivered", slices.Sorted(slices.Values(s.Target.AcceptedBodies())), slices.Sorted(slices.Values(waiting)))
		})
	}
}

// listBacklogsWithKcat runs the recipe in docs/formats.md, and returns the keys that it prints.
func listBacklogsWithKcat(s *scenario.Scenario) (keys []string) {
	doc, err := os.ReadFile("../../docs/formats.md")
	s.Must(err)
	names := strings.NewReplacer("localhost:9092", strings.Join(s.Brokers, ","), "reseek.orders.", "reseek."+s.Name+".")
	recipe := regexp.MustCompile("(?s)```sh\n# [^\n]*\n(kcat .*?)```").FindStringSubmatch(string(doc))[1]
	script := names.Replace(recipe)
	output, err := exec.CommandContext(s.Context(), "sh", "-ec", script).Output()
	s.Must(err)
	for line := range strings.Lines(string(output)) {
		keys = append(keys, strings.Fields(line)[0])
	}
	return slices.Sorted(slices.Values(keys))
}
