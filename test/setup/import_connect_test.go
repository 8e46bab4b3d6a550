package setup

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// consumeAs stands in for a Connect task: it joins group, takes n records, commits them and leaves.
func consumeAs(s *scenario.Scenario, group string, n int) (values []string) {
	consumer := s.NewClient(kgo.ConsumerGroup(group), kgo.ConsumeTopics(s.Topic), kgo.DisableAutoCommit())
	for len(values) < n {
		fetches := consumer.PollRecords(s.Context(), n-len(values))
		s.Must(fetches.Err())
		s.Must(consumer.CommitRecords(s.Context(), fetches.Records()...))
		for _, r := range fetches.Records() {
			values = append(values, string(r.Value))
		}
	}
	s.Must(consumer.LeaveGroupContext(s.Context()))
	return values
}

func TestImportedConnectorGoesOnWhereConnectStopped(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(3))
	connect, err := json.Marshal(map[string]string{
		"name": s.Name, "connector.class": "io.aiven.kafka.connect.http.HttpSinkConnector", "topics": s.Topic,
		"http.url": s.Target.URL(), "http.authorization.type": "static", "http.headers.authorization": "Bearer hush",
		"value.converter": "org.apache.kafka.connect.storage.StringConverter", "retry.backoff.ms": "50", "errors.tolerance": "all",
		"errors.log.enable": "true",
	})
	s.Must(err)
	imported := scenario.Reseek(t, nil, "import", scenario.WriteFile(t, "connect.json", string(connect)))
	expect.Equal(t, "exit status", imported.Status, 0)
	path := scenario.WriteFile(t, "reseek.yaml", imported.Stdout)

	env := []string{"RESEEK_KAFKA__BROKERS=" + strings.Join(s.Brokers, ","), "RESEEK_ADMIN__LISTEN=off"}
	expect.Equal(t, "exit status without the credential", scenario.Reseek(t, env, "run", "-c", path).Status, 2)
	env = append(env, regexp.MustCompile(`RESEEK_\w+AUTHORIZATION`).FindString(imported.Stderr)+"=Bearer hush")
	// follow runs the printed step that starts with these words.
	follow := func(words string, more ...string) {
		step := regexp.MustCompile(`(?m)^# +reseek (` + words + ` -c .*)$`).FindStringSubmatch(imported.Stdout)
		if step == nil {
			t.Fatalf("no step is reseek %s:\n%s", words, imported.Stdout)
		}
		args := strings.Fields(step[1])
		args[slices.Index(args, "reseek.yaml")] = path
		if result := scenario.Reseek(t, env, append(args, more...)...); result.Status != 0 {
			t.Fatalf("reseek %s exited with %d:\n%s%s", step[1], result.Status, result.Stdout, result.Stderr)
		}
	}

	// Connect gets through the first round on every partition, and stops within the second.
	var names []string
	for i := range 120 {
		names = append(names, fmt.Sprintf("key%d:%d", i%12, i))
	}
	s.Produce(names[:30]...)
	sent := consumeAs(s, "connect-"+s.Name, 30)
	s.Produce(names[30:90]...)
	follow("check")
	sent = append(sent, consumeAs(s, "connect-"+s.Name, 25)...)
	s.ExpectDropped(sent...)
	s.Produce(names[90:]...)

	follow("offsets copy", "--yes")
	s.Sidecar.StartWith(env, "run", "-c", path)
	s.AwaitFinished()
	expect.Equal(t, "sent by Connect or by reseek", slices.Sorted(slices.Values(append(sent, s.Target.AcceptedBodies()...))), slices.Sorted(slices.Values(names)))
	expect.Equal(t, "credential", s.Target.Requests()[0].Header.Get("Authorization"), "Bearer hush")

	// One retry after the first try, as in Aiven's connector, and then a dead letter that can be redriven.
	s.Target.Answer("bad", http.StatusBadRequest, http.StatusBadRequest, http.StatusOK)
	s.Produce("bad")
	letter := s.AwaitDeadLetter("bad")
	expect.Equal(t, "reason", letter.Reason, stored.Exhausted)
	expect.Equal(t, "attempts and status", []int{letter.Attempts, letter.Status}, []int{2, http.StatusBadRequest})
	s.ExpectReopened([]string{"bad"})
	expect.Equal(t, "exit status of the redrive", scenario.Reseek(t, env, "dlq", "redrive", "-c", path, "--all", "--yes").Status, 0)
	s.AwaitAccepted("bad")
}

func TestImportedConfluentSinkSendsWhatConnectSent(t *testing.T) {
	s := scenario.New(t)
	s.WaiveAudit() // The audit does not know that the value is mapped.
	imported := scenario.Reseek(t, nil, "import", scenario.WriteFile(t, "connect.properties", strings.Join([]string{
		"name=" + s.Name, "connector.class=io.confluent.connect.http.HttpSinkConnector", "topics=" + s.Topic,
		"http.api.url=" + strings.TrimSuffix(s.Target.URL(), "/") + "/${key}/${city}", "request.method=put", "headers=X-Note:{topic}",
		"request.body.format=json", "value.converter=org.apache.kafka.connect.json.JsonConverter",
		"consumer.override.bootstrap.servers=" + strings.Join(s.Brokers, ","),
	}, "\r\n")))
	expect.Equal(t, "exit status", imported.Status, 0)

	const value = `{"schema":{"type":"struct","fields":[{"field":"city","type":"string"}]},"payload":{"city":"Bern","unlisted":1}}`
	s.ProduceRecords(&kgo.Record{Key: []byte("gone")}, &kgo.Record{Key: []byte("ann"), Value: []byte(value)})
	s.Sidecar.StartWith([]string{"RESEEK_ADMIN__LISTEN=off"}, "run", "-c", scenario.WriteFile(t, "reseek.yaml", imported.Stdout))
	s.AwaitFinished()
	var got []string
	for _, r := range s.Target.Requests() {
		got = append(got, fmt.Sprint(r.Method, " ", strings.HasSuffix(r.URL, "/ann/Bern"), " ", r.Header.Get("X-Note"), " ", string(r.Body)))
	}
	expect.Equal(t, "requests", got, []string{`PUT true {topic} [{"city":"Bern"}]`})
}

func TestImportRefusesAnotherConnector(t *testing.T) {
	t.Parallel()
	path := scenario.WriteFile(t, "s3.json", `{"name":"a","config":{"connector.class":"io.confluent.connect.s3.S3SinkConnector"}}`)
	for want, args := range map[string][]string{
		"of class io.confluent.connect.s3": {path}, `no connector "b"; it has connector "a"`: {path, "--connector", "b"},
		"standard input: holds no connector": {"-"}, "no such file": {path + ".missing"}, "name one file": nil,
	} {
		result := scenario.Reseek(t, nil, append([]string{"import"}, args...)...)
		expect.Equal(t, "exit status and output", fmt.Sprint(result.Status, result.Stdout), "2")
		expect.Contains(t, result.Stderr, want)
	}
}
