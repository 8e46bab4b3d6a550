package setup

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
)

func TestCheckPassesBeforeTheFirstRunAndChangesNothing(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(3), scenario.Set("retry.max_attempts", "20"))
	s.Produce("order")

	s.Check().ExpectFindings(t, 0,
		"OK brokers", "OK sources 3 partitions in "+s.Topic, "OK permissions", "OK group", "OK topics .*refs does not exist yet",
		"OK sizes", "OK retention .* 7d, and retries last up to", "OK target connected to "+s.Target.Addr())

	for _, topic := range []string{s.ReferenceTopic(), s.DeadLetterTopic(), s.CopyTopic()} {
		if _, exists := s.Describe(topic); exists {
			t.Errorf("check created %s", topic)
		}
	}
	expect.Equal(t, "commits", len(s.Commits()), 0)
	expect.Equal(t, "requests", s.Target.Counts().Requests, 0)
}

func TestCheckFindsNothingWrongWithARunningConnector(t *testing.T) {
	s := scenario.Start(t, scenario.Set("retry.max_attempts", "20"))
	s.LetOthersPass("order")

	got := s.Check("--json")
	checks := map[string]bool{}
	for line := range strings.Lines(got.Stdout) {
		var finding struct{ Level, Check string }
		s.Must(json.Unmarshal([]byte(line), &finding))
		checks[finding.Check] = true
		if finding.Level != "ok" {
			t.Errorf("found %s", line)
		}
	}
	expect.Equal(t, "checks", slices.Sorted(maps.Keys(checks)), []string{"brokers", "group", "permissions", "retention", "sizes", "sources", "target", "topics"})
	expect.Equal(t, "exit status", got.Status, 0)
	expect.Equal(t, "releases", len(s.Sidecar.Log().With("msg", "partition released")), 0)
}

func TestCheckNamesEveryProblemWithTheTopics(t *testing.T) {
	s := scenario.New(t, scenario.TopicConfig("retention.ms", "7200000"), scenario.Set("storage.copies", "false"),
		scenario.Set("storage.replication_factor", "30"))
	s.Settings["topics"] = fmt.Sprintf(`[%s, %s, "%s*"]`, s.Topic, s.Unique("misspelt"), s.Unique("none-"))
	s.CreateTopic(s.ReferenceTopic(), 1, map[string]string{"cleanup.policy": "delete"})
	s.CreateTopic(s.DeadLetterTopic(), 1, map[string]string{"retention.ms": "60000", "max.message.bytes": "100000"})

	s.Check().ExpectFindings(t, 1,
		`FAIL sources topic ".*misspelt" does not exist; create it`,
		`FAIL sources no topic .* matches ".*none-\*"`,
		`FAIL topics topic ".*refs" has cleanup.policy=delete.*set cleanup.policy=compact`,
		`FAIL topics topic ".*dlq" has retention.ms=60000.*set retention.ms=-1`,
		`FAIL topics topic ".*copies" does not exist.*replication factor 30.*INVALID_REPLICATION_FACTOR`,
		`FAIL sizes topic ".*dlq" has max.message.bytes=100000.*raise it to`,
		`FAIL retention .*keeps records for 2h, and retries have no end; with storage.copies off`,
		`OK target`)
}

func TestCheckWarnsOfDeadLettersThatOutstayTheSetting(t *testing.T) {
	s := scenario.New(t, scenario.Set("storage.dead_letter_retention", "30d"))
	s.CreateTopic(s.DeadLetterTopic(), 1, map[string]string{"retention.ms": "-1"})
	s.Check().ExpectFindings(t, 0, `WARN topics .*longer than storage.dead_letter_retention \(30d\).*retention.ms=2592000000`)
}

func TestCheckNoticesARenamedReferenceTopic(t *testing.T) {
	s := scenario.Start(t)
	s.LetOthersPass("order")
	s.Sidecar.Stop()
	s.Settings["storage.reference_topic"] = s.Unique("other")
	s.Check().ExpectFindings(t, 1, `FAIL group reference topic .* was deleted or renamed`)
}

func TestCheckNoticesAnotherProgramInTheGroup(t *testing.T) {
	s := scenario.New(t)
	s.Produce("order")
	other := s.NewClient(kgo.ConsumerGroup(s.Group()), kgo.ConsumeTopics(s.Topic), kgo.ClientID("billing"), kgo.DisableAutoCommit())
	s.Must(other.PollFetches(s.Context()).Err())
	s.Check().ExpectFindings(t, 1, `FAIL group another program \(client "billing"`)
}

func TestCheckTestsTheTargetWithoutARequest(t *testing.T) {
	s := scenario.New(t)
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("got %s %s", r.Method, r.URL) }))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	authority := scenario.WriteFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	address := secure.Listener.Addr().String()

	for _, tc := range []struct {
		url    string
		env    []string
		status int
		want   string
	}{
		{"http://hush:hush@" + port.Unused(t).Addr, nil, 1, "FAIL target .*connection refused; correct http.url"},
		{"https://" + s.Target.Addr(), nil, 1, "FAIL target .*should start with http://"},
		{"http://" + address, nil, 1, "FAIL target .*start http.url with https://"},
		{"https://" + address, nil, 1, "FAIL target .*unknown authority.*SSL_CERT_FILE"},
		{"https://" + address, []string{"SSL_CERT_FILE=" + authority}, 0, "OK target .*valid until 2084"},
	} {
		s.Settings["http.url"] = tc.url + "/hush?key=hush"
		got := scenario.Reseek(t, tc.env, "check", "-c", s.Sidecar.Config())
		got.ExpectFindings(t, tc.status, tc.want)
		if strings.Contains(got.Stdout+got.Stderr, "hush") {
			t.Errorf("a secret is shown:\n%s%s", got.Stdout, got.Stderr)
		}
	}
	expect.Equal(t, "requests", s.Target.Counts().Requests, 0)
}

func TestCheckRefusesBadUsage(t *testing.T) {
	s := scenario.New(t)
	for args, want := range map[string]string{
		"reseek.yaml":                     "with -c",
		"--connector nope":                "the config has",
		"--connector=":                    "is empty",
		"--sample orders":                 "topic/partition/offset",
		"--sample nope/0/0":               `reads topic "nope"`,
		"--sample --print-acls":           "on its own",
		"--json --print-topics":           "leave it out",
		"--print-acls --principal reseek": "User:reseek",
	} {
		if got := s.Check(strings.Fields(args)...); got.Status != 2 || !strings.Contains(got.Stderr, want) || got.Stdout != "" {
			t.Errorf("%s: got %+v, want status 2 and %q", args, got, want)
		}
	}
	s.Settings["concurrency"] = "lots"
	if got := s.Check(); got.Status != 2 || !strings.Contains(got.Stderr, "concurrency") {
		t.Errorf("a bad config gave %+v", got)
	}
}
