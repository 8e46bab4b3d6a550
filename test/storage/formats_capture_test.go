package storage

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

var captureAs = flag.String("capture", "", "keep what the binary stores as the fixtures of this `release`")

const fixturesDir = "../../dlq/testdata"

// fixtureSet is all that Kafka held for one connector. Each topic had one partition.
type fixtureSet struct {
	Name        string            `json:"name"`      // of the connector, and of its source topic
	TopicIDs    map[string]string `json:"topic_ids"` // by the names of the lists below
	Source      []fixtureRecord   `json:"source"`
	References  []fixtureRecord   `json:"references"`
	DeadLetters []fixtureRecord   `json:"dead_letters"`
	Copies      []fixtureRecord   `json:"copies"`
	Commits     []fixtureCommit   `json:"commits"` // some of them, and the last
}

// fixtureRecord has nil for null.
type fixtureRecord struct {
	Offset    int64        `json:"offset"`
	Timestamp int64        `json:"timestamp"`
	Key       *string      `json:"key"`
	Value     *string      `json:"value"`
	Headers   [][2]*string `json:"headers,omitempty"`
}

type fixtureCommit struct {
	Offset   int64  `json:"offset"`
	Metadata string `json:"metadata"`
}

// fixturePaths returns the files of the format versions that match a pattern.
func fixturePaths(t *testing.T, version string) []string {
	paths, _ := filepath.Glob(filepath.Join(fixturesDir, version, "*.json"))
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	return paths
}

func readFixtures(t *testing.T, path string) (set fixtureSet) {
	text, err := os.ReadFile(path)
	err = errors.Join(err, json.Unmarshal(text, &set))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func fixtureTopics(s *scenario.Scenario) map[string]string {
	return map[string]string{"source": s.Topic, "references": s.ReferenceTopic(), "dead_letters": s.DeadLetterTopic(), "copies": s.CopyTopic()}
}

// waiveAuditOfFixtures turns the closing audit off. It cannot judge a dead letter without
// a payload, nor a generation of a record that began before the test.
func waiveAuditOfFixtures(t *testing.T, s *scenario.Scenario) {
	s.WaiveAudit()
	t.Cleanup(func() {
		if !t.Failed() {
			s.Settings["storage.dead_letter_topic"] = s.Unique("none")
		}
	})
}

// TestFixturesHaveAllThatTheBinaryStores fails once a release stores a field that no fixture has.
func TestFixturesHaveAllThatTheBinaryStores(t *testing.T) {
	s := scenario.Start(t, scenario.NoRetries(),
		scenario.TopicConfig("retention.ms", "3600000"), scenario.Set("retry.max_attempts", "2"),
		scenario.Set("http.rules.conflict.status", "409"), scenario.Set("http.rules.conflict.action", "hold"))
	waiveAuditOfFixtures(t, s)
	set := storeOneOfEach(t, s)
	expect.Equal(t, "open references and dead letters", []int{len(s.References().Open()), len(s.DeadLetters())}, []int{6, 6})
	requireFixturesFor(t, s, set, "v1")
}

// requireFixturesFor fails if the set has a field that no fixture has, after keeping the set if that was asked for.
func requireFixturesFor(t *testing.T, s *scenario.Scenario, set fixtureSet, version string) {
	if *captureAs != "" && !t.Failed() {
		keepFixtures(s, set, version)
	}
	known := map[string]bool{}
	for _, path := range fixturePaths(t, "v*") {
		maps.Copy(known, readFixtures(t, path).fields())
	}
	for field := range set.fields() {
		if !known[field] {
			t.Errorf("no fixture has %s; describe it in docs/formats.md, and capture a set as that page says", field)
		}
	}
}

// storeOneOfEach has the binary write every kind of record, and leaves it stopped with work to do.
func storeOneOfEach(t *testing.T, s *scenario.Scenario) fixtureSet {
	set := fixtureSet{Name: s.Name, TopicIDs: map[string]string{}}
	keepCommit := func(with string) { set.Commits = append(set.Commits, fixtureCommit(s.AwaitCommitsWith(1, with))) }
	act := func(name string, args ...string) { s.Operate(0, append(args, s.ID(name).String(), "--yes")...) }
	// send has the target give a record these statuses in turn. The success before it rules out an outage.
	send := func(name string, at time.Time, statuses ...int) {
		s.LetOthersPass("ok-before-" + name)
		var replies []target.Reply
		for _, status := range statuses {
			replies = append(replies, target.Reply{Status: status, Body: `no <"ü">`})
		}
		s.Target.Script(name, target.InTurn(replies...))
		r := s.Named(name)
		r.Timestamp, r.Headers = at, []kgo.RecordHeader{{Key: "trace", Value: []byte("é\x00")}, {Key: "trace"}}
		s.ProduceRecords(r)
	}

	// A failure, an operator's commit, and a lost range.
	s.Sidecar.Stop()
	_, err := s.Admin.DeleteGroup(s.Context(), s.Group())
	s.Must(err)
	s.Sidecar.Start()
	expect.Equal(t, "exit status without offsets", s.Sidecar.AwaitExit(), 1)
	s.Operate(0, "offsets", "set", "earliest", "--yes")
	keepCommit("set_by")
	s.Produce("gone:1", "gone:2")
	s.RemoveThrough("gone:2")

	s.Settings["storage.dead_letter_payloads"] = "false"
	s.Sidecar.Start()
	send("omitted", time.Now(), 400)
	s.AwaitDeadLetter("omitted")
	s.Sidecar.Stop()
	delete(s.Settings, "storage.dead_letter_payloads")
	s.Sidecar.Start()

	send("worn:1", time.Now(), 500)
	s.Target.Answer("worn:2", 409)
	s.Produce("worn:2", "worn:3")
	s.AwaitReference("worn:1", stored.Retrying)
	s.AwaitReference("worn:3", stored.Waiting)
	act("worn:1", "refs", "retry")
	s.AwaitReference("worn:2", stored.Held)

	for _, name := range []string{"rejected", "redriven", "discarded"} {
		send(name, time.Now(), 422, 500)
		s.AwaitDeadLetter(name)
		s.AwaitCommitPast(name)
	}
	act("redriven", "dlq", "redrive")
	s.AwaitReference("redriven", stored.Retrying)
	act("discarded", "dlq", "discard")
	act("ok-before-rejected", "replay")
	s.AwaitTombstone("ok-before-rejected")
	// Slow enough to be announced.
	s.Operate(0, "replay", s.ID("ok-before-redriven").String(), s.ID("ok-before-discarded").String(), "--rate", "0.7", "--yes")
	s.AwaitTombstone("ok-before-redriven", "ok-before-discarded")

	send("edited", time.Now(), 500)
	s.AwaitReference("edited", stored.Retrying)
	act("edited", "refs", "hold")
	act("edited", "refs", "edit", "--value-file", scenario.WriteFile(t, "value", "mended"))
	send("fixed", time.Now(), 500)
	s.AwaitReference("fixed", stored.Retrying)
	act("fixed", "refs", "edit", "--value-file", scenario.WriteFile(t, "value", "sent at once"))
	s.AwaitTombstone("fixed")
	send("unwanted", time.Now(), 500)
	s.AwaitReference("unwanted", stored.Retrying)
	act("unwanted", "refs", "discard")

	// Past half of their retention, so that the owner copies them.
	old := time.Now().Add(-40 * time.Minute)
	send("rescued:1", old, 500)
	s.ProduceRecords(&kgo.Record{Key: []byte("rescued"), Timestamp: old})
	s.AwaitCopied("rescued:1", "rescued:null")
	s.AwaitCommitPast("rescued:null")

	s.Operate(0, "pause")
	keepCommit("paused")
	s.Operate(0, "resume")
	s.LetOthersPass("ok-last")
	s.Sidecar.Stop()
	act("rescued:1", "refs", "retry") // waits for an owner
	keepCommit("topic_id")

	set.readTopics(s)
	return set
}

func (set *fixtureSet) readTopics(s *scenario.Scenario) {
	for list, topic := range fixtureTopics(s) {
		set.TopicIDs[list] = s.TopicID(topic)
		*set.list(list) = fixtureRecords(s.Read(topic))
	}
}

func (set *fixtureSet) list(name string) *[]fixtureRecord {
	return map[string]*[]fixtureRecord{"source": &set.Source, "references": &set.References, "dead_letters": &set.DeadLetters, "copies": &set.Copies}[name]
}

func fixtureRecords(records []*kgo.Record) (fixtures []fixtureRecord) {
	text := func(b []byte) *string {
		if b == nil {
			return nil
		}
		return new(string(b))
	}
	for _, r := range records {
		f := fixtureRecord{Offset: r.Offset, Timestamp: r.Timestamp.UnixMilli(), Key: text(r.Key), Value: text(r.Value)}
		for _, h := range r.Headers {
			f.Headers = append(f.Headers, [2]*string{&h.Key, text(h.Value)})
		}
		fixtures = append(fixtures, f)
	}
	return fixtures
}

var jsonMember = regexp.MustCompile(`"(\w+)":`)

// fields names each header and JSON member in the set, with the kind of record that has it.
func (set fixtureSet) fields() map[string]bool {
	fields := map[string]bool{}
	members := func(kind string, text *string) {
		if text != nil {
			for _, match := range jsonMember.FindAllStringSubmatch(*text, -1) {
				fields[kind+" "+match[1]] = true
			}
		}
	}
	for _, list := range []string{"references", "dead_letters", "copies"} {
		for _, r := range *set.list(list) {
			kind := list
			if r.Key != nil && strings.HasPrefix(*r.Key, "!") {
				kind, _, _ = strings.Cut(*r.Key, "/")
			}
			members(kind, r.Value)
			for _, h := range r.Headers {
				fields[kind+" "+*h[0]] = true
				members(kind, h[1])
			}
		}
	}
	for _, c := range set.Commits {
		members("commit", &c.Metadata)
	}
	return fields
}

// keepFixtures writes the set as it was stored, but for the name of this host. It refuses to replace a file.
func keepFixtures(s *scenario.Scenario, set fixtureSet, version string) {
	text, err := json.MarshalIndent(set, "", "\t")
	s.Must(err)
	host, err := os.Hostname()
	s.Must(err)
	text = regexp.MustCompile(`([@"])`+regexp.QuoteMeta(host)+`(:\d|\\?")`).ReplaceAll(text, []byte("${1}host$2"))
	text = regexp.MustCompile(`\[\n\t{5}(.*)\n\t{5}(.*)\n\t{4}\]`).ReplaceAll(text, []byte("[$1 $2]")) // a header on one line

	dir := filepath.Join(fixturesDir, version)
	s.Must(os.MkdirAll(dir, 0o755))
	file, err := os.OpenFile(filepath.Join(dir, filepath.Base(*captureAs)+".json"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	s.Must(err)
	_, err = file.Write(slices.Concat(text, []byte("\n")))
	s.Must(errors.Join(err, file.Close()))
}
