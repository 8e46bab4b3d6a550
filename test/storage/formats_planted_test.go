package storage

import (
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/record"
	"reseek/test/internal/scenario"
)

// plant writes a set of fixtures to the scenario's topics, at their offsets. A broker chooses its
// own topic IDs, so those are replaced, as are the connector's name and what is derived from them.
func plant(t *testing.T, s *scenario.Scenario, path string) fixtureSet {
	s.CreateTopic(s.ReferenceTopic(), 1, map[string]string{"cleanup.policy": "compact", "min.compaction.lag.ms": "9000000000000"})
	s.CreateTopic(s.CopyTopic(), 1, map[string]string{"cleanup.policy": "compact", "min.compaction.lag.ms": "9000000000000"})
	s.CreateTopic(s.DeadLetterTopic(), 1, map[string]string{"retention.ms": "-1"})

	set := readFixtures(t, path)
	replacements := []string{set.Name, s.Name}
	for list, topic := range fixtureTopics(s) {
		replacements = append(replacements, set.TopicIDs[list], s.TopicID(topic))
	}
	replacements = append(replacements, invertedTopicID(s, set.TopicIDs["references"]), invertedTopicID(s, s.TopicID(s.ReferenceTopic())))
	letter := func(name, topicID string, offset int64) string { // as docs/formats.md derives it
		return fmt.Sprint(1 + xxhash.Sum64(fmt.Appendf(nil, "%s/0/%d %s 0 0", name, offset, topicID))%(1<<53-1))
	}
	for _, r := range set.Source {
		replacements = append(replacements, letter(set.Name, set.TopicIDs["source"], r.Offset), letter(s.Name, s.TopicID(s.Topic), r.Offset))
	}
	text, err := os.ReadFile(path)
	s.Must(err)
	set = readFixtures(t, scenario.WriteFile(t, "set.json", strings.NewReplacer(replacements...).Replace(string(text))))

	raw := func(text *string) []byte {
		if text == nil {
			return nil
		}
		return []byte(*text)
	}
	for list, topic := range fixtureTopics(s) {
		var records []*kgo.Record
		for _, f := range *set.list(list) {
			for int64(len(records)) < f.Offset { // in place of those that Kafka had removed
				records = append(records, &kgo.Record{Topic: topic, Key: []byte("!removed")})
			}
			r := &kgo.Record{Topic: topic, Key: raw(f.Key), Value: raw(f.Value), Timestamp: time.UnixMilli(f.Timestamp)}
			for _, h := range f.Headers {
				r.Headers = append(r.Headers, kgo.RecordHeader{Key: *h[0], Value: raw(h[1])})
			}
			records = append(records, r)
		}
		s.Must(s.Client.ProduceSync(s.Context(), records...).FirstErr())
	}
	var offsets kadm.Offsets
	last := set.Commits[len(set.Commits)-1]
	offsets.Add(kadm.Offset{Topic: s.Topic, At: last.Offset, LeaderEpoch: -1, Metadata: last.Metadata})
	s.Must(s.Admin.CommitAllOffsets(s.Context(), s.Group(), offsets))
	return set
}

// invertedTopicID returns an ID as a commit has it while a backlog is open.
func invertedTopicID(s *scenario.Scenario, text string) string {
	id, err := base64.RawURLEncoding.DecodeString(text)
	s.Must(err)
	for i := range id {
		id[i] = ^id[i]
	}
	return base64.RawURLEncoding.EncodeToString(id)
}

func TestStateOfEveryReleaseIsListedRetriedAndRedriven(t *testing.T) {
	t.Parallel()
	for _, path := range fixturePaths(t, "v1") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := scenario.New(t, scenario.TopicConfig("retention.ms", "-1"))
			waiveAuditOfFixtures(t, s)
			set := plant(t, s, path)
			names := map[string]string{s.Topic + "/0/0": "gone"}
			for _, r := range set.Source {
				name := *r.Key + ":null"
				if r.Value != nil {
					name = *r.Value
				}
				names[fmt.Sprintf("%s/0/%d", s.Topic, r.Offset)] = name
			}
			listed := func(what string) (lines []string) {
				type item struct{ ID, State, Reason string }
				for _, i := range scenario.JSONLines[item](t, s.Operate(0, what, "list", "--json")) {
					lines = append(lines, strings.Join(strings.Fields(names[i.ID]+" "+i.State+" "+i.Reason), " "))
				}
				return slices.Sorted(slices.Values(lines))
			}
			expect.Equal(t, "references", listed("refs"), []string{
				"edited held", "redriven retrying", "rescued:1 retrying", "rescued:null waiting", "worn:2 held rejected", "worn:3 waiting",
			})
			expect.Equal(t, "dead letters", listed("dlq"), []string{
				"gone unresolved lost", "omitted unresolved rejected", "rejected unresolved rejected", "worn:1 unresolved exhausted",
			})

			s.Sidecar.Start()
			s.Sidecar.AwaitLog("command applied", "action", "retry", "result", "applied") // the one that was waiting
			// By name, since whether the other retry is due depends on how long ago the fixture was made.
			s.Await("its key's records to end", func() bool {
				open := slices.Collect(maps.Keys(s.References().Open()))
				return !slices.ContainsFunc(open, func(id record.ID) bool { return strings.HasPrefix(names[id.String()], "rescued:") })
			})
			s.Operate(0, "refs", "retry", "--state", "held,retrying", "--yes")
			s.AwaitFinished()
			s.Operate(0, "dlq", "redrive", "--reason", "rejected", "--yes")
			s.Operate(0, "dlq", "redrive", "--reason", "exhausted", "--yes")
			s.AwaitFinished()

			expect.Equal(t, "delivered", slices.Sorted(slices.Values(s.Target.AcceptedBodies())),
				[]string{"", "mended", "omitted", "redriven", "rejected", "rescued:1", "worn:1", "worn:2", "worn:3"})
			expect.Equal(t, "dead letters left", listed("dlq"), []string{"gone unresolved lost"})
			s.AwaitCopiesRemoved()
		})
	}
}
