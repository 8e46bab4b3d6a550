package auth

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"reseek/test/internal/scenario"
)

// Every password and token that these scenarios give reseek has this in it.
const kafkaSecret = "s3cret"

// setKafka adds settings to the kafka section.
func setKafka(s *scenario.Scenario, all ...scenario.Settings) {
	for _, settings := range all {
		for key, value := range settings {
			s.Global["kafka."+key] = strconv.Quote(value)
		}
	}
	s.Global["log.level"] = "debug"
}

func requireNoKafkaSecret(t *testing.T, output string) {
	t.Helper()
	for _, secret := range []string{kafkaSecret, "pr0xy", "PRIVATE KEY", "eyJ"} { // the last starts a JWT
		if strings.Contains(output, secret) {
			t.Errorf("%q shows in:\n%s", secret, output)
		}
	}
}

// useEveryKafkaClient has the group, both kinds of fetch, the producers, an operator's command and check do their work.
func useEveryKafkaClient(t *testing.T, s *scenario.Scenario, reached string) {
	t.Helper()
	s.Target.Answer("retried", http.StatusInternalServerError)
	s.Target.Answer("rejected", http.StatusBadRequest)
	s.Sidecar.Start()
	s.Produce("retried", "rejected")
	s.AwaitRequests("retried", 2)
	s.Target.Answer("retried", http.StatusOK)
	s.AwaitAccepted("retried")
	s.AwaitDeadLetter("rejected")
	s.LetOthersPass("last")

	listed, checked := s.Operate(0, "dlq", "list"), s.Check()
	if !strings.Contains(listed.Stdout, s.ID("rejected").String()) {
		t.Errorf("the dead letter is not listed:\n%s", listed.Stdout)
	}
	checked.ExpectFindings(t, 0, "OK brokers reached 1 broker"+reached+":", "OK group .* has 1 member")
	requireNoKafkaSecret(t, fmt.Sprint(listed, checked, s.Sidecar.Log()))
}

// expectKafkaToRefuse requires run, check and the operator's commands to give a cause and a remedy, and no secret.
func expectKafkaToRefuse(t *testing.T, s *scenario.Scenario, want, checkWants string) {
	t.Helper()
	s.Sidecar.Start()
	checked := s.Check()
	checked.ExpectFindings(t, 1, "FAIL brokers .*"+checkWants)
	outputs := []string{s.Sidecar.AwaitErrors("cannot start", 1).String()}
	for _, command := range []string{"status", "pause", "refs list", "dlq list", "offsets show"} {
		result := s.Operate(1, strings.Fields(command)...)
		outputs = append(outputs, result.Stdout+result.Stderr)
	}
	for _, output := range outputs {
		if !regexp.MustCompile(want).MatchString(output) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
	requireNoKafkaSecret(t, fmt.Sprint(outputs, checked, s.Sidecar.Log()))
}

func saslLogin(mechanism, password string) scenario.Settings {
	return scenario.Settings{"sasl.mechanism": mechanism, "sasl.username": "sink", "sasl.password": password}
}

func inProcessKafka(t *testing.T, opts ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster
}
