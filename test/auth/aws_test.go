package auth

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// admitIAMKey has the in-process broker answer AWS_MSK_IAM as MSK does. It goes by the key's ID and
// region, and leaves the signature to the tests that compare it with that of Amazon's client.
func admitIAMKey(cluster *kfake.Cluster, id, region string) {
	cluster.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLHandshakeResponse)
		if request.(*kmsg.SASLHandshakeRequest).Mechanism != "AWS_MSK_IAM" {
			response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return response, nil, true
	})
	cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		var login map[string]string
		_ = json.Unmarshal(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes, &login) // anything else is refused below
		response, scope := request.ResponseKind().(*kmsg.SASLAuthenticateResponse), login["x-amz-credential"]
		if strings.HasPrefix(scope, id+"/") && strings.Contains(scope, "/"+region+"/kafka-cluster/") && login["host"] == "127.0.0.1" {
			response.SASLAuthBytes = []byte(`{"version":"2020_10_22","request-id":"1"}`)
		} else {
			response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new(fmt.Sprint("Access denied: ", login))
		}
		return response, nil, true
	})
}

func TestIAMLoginFollowsTheCredentialChain(t *testing.T) {
	if scenario.OnRealKafka() {
		t.Skip("Apache Kafka has no AWS_MSK_IAM")
	}
	s := scenario.New(t)
	admitIAMKey(s.Fake, "ADMITTED", "eu-west-1")
	setKafka(s, scenario.Settings{"sasl.mechanism": "AWS_MSK_IAM", "sasl.aws.region": "eu-west-1"})
	s.Check().ExpectFindings(t, 1, "FAIL brokers .*needs an IAM login, and there is none .AWS credentials: none in the environment")

	profile := func(id string) string {
		return fmt.Sprintf("[default]\naws_access_key_id=%s\naws_secret_access_key=%[2]s\naws_session_token=%[2]s\n", id, kafkaSecret)
	}
	file := scenario.WriteFile(t, "credentials", profile("STRANGER"))
	env := []string{"AWS_SHARED_CREDENTIALS_FILE=" + file}
	s.Produce("order")
	s.Sidecar.StartWith(env, "run", "-c", s.Sidecar.Config())
	s.Sidecar.AwaitErrors("refuses the AWS_MSK_IAM login; allow reseek's role kafka-cluster:Connect", 1)

	s.Must(os.WriteFile(file, []byte(profile("ADMITTED")), 0o600))
	s.AwaitAccepted("order")
	checked := scenario.Reseek(t, env, "check", "-c", s.Sidecar.Config())
	checked.ExpectFindings(t, 0, "OK brokers reached 1 broker with AWS_MSK_IAM:")
	requireNoKafkaSecret(t, fmt.Sprint(checked, s.Sidecar.Log()))
}

func TestCheckTriesTheAWSCredentialsOfTheTargetAndOfEachRow(t *testing.T) {
	s := scenario.New(t, scenario.Tenants(), scenario.Set("http.auth.aws", "{service: execute-api, region: eu-west-1}"))
	s.Settings["destinations.file"] = scenario.WriteFile(t, "rows.yaml", "acme: {http: {auth: {aws: {service: es, profile: acme}}}}\n")
	env := []string{"AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=" + kafkaSecret}
	checked := scenario.Reseek(t, env, "check", "-c", s.Sidecar.Config())
	checked.ExpectFindings(t, 1,
		"OK target got AWS credentials from EnvConfigCredentials, to sign for execute-api in eu-west-1",
		`FAIL rows "acme": AWS credentials: there is no profile acme`)
	expect.Equal(t, "requests", s.Target.Counts().Requests, 0)
	requireNoKafkaSecret(t, checked.Stdout+checked.Stderr)
}
