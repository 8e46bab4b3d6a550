package setup

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/port"
	"reseek/test/internal/registry"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// importCase imports a file of test/testdata/import for the scenario's topic and target, and starts the result.
// Each of more is a text of the file and what replaces it.
func importCase(t *testing.T, s *scenario.Scenario, file string, secrets []string, more ...string) scenario.Result {
	t.Helper()
	s.Settings["mapping.value"] = "." // This tells the audit that a body need not be its record's value.
	local := strings.NewReplacer(slices.Concat(more, []string{
		`"orders"`, `"` + s.Name + `"`, `"o"`, `"` + s.Name + `"`, ": orders", ": " + s.Name, "orders-dead", s.DeadLetterTopic(),
		"127.0.0.1:26000", s.Target.Addr(), "127.0.0.1:25009", s.Target.Addr(),
	})...)
	imported := scenario.Reseek(t, nil, "import", scenario.WriteFile(t, file, local.Replace(readCase(t, file))))
	if imported.Status != 0 {
		t.Fatal(imported.Stderr)
	}
	env := []string{"RESEEK_KAFKA__BROKERS=" + strings.Join(s.Brokers, ","), "RESEEK_ADMIN__LISTEN=off"}
	variables := regexp.MustCompile(`RESEEK_CONNECTORS__\w+`).FindAllString(imported.Stderr, -1)
	if len(variables) != len(secrets) {
		t.Fatalf("want %d of the connector's variables to set:\n%s", len(secrets), imported.Stderr)
	}
	for i, variable := range variables {
		env = append(env, variable+"="+secrets[i])
	}
	s.Sidecar.StartWith(env, "run", "-c", scenario.WriteFile(t, "reseek.yaml", imported.Stdout))
	return imported
}

func readCase(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile("../testdata/import/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// produceValues writes records of one key. The value "tombstone" stands for a null one.
func produceValues(s *scenario.Scenario, values ...string) {
	var records []*kgo.Record
	for _, value := range values {
		r := &kgo.Record{Key: []byte("ann")}
		if value != "tombstone" {
			r.Value = []byte(value)
		}
		records = append(records, r)
	}
	s.ProduceRecords(records...)
}

func TestImportedConfigsSendWhatTheConnectorSent(t *testing.T) {
	t.Parallel()
	lines := func(file string) []string { return strings.Split(strings.TrimSpace(readCase(t, file)), "\n") }
	for _, tc := range []struct {
		file        string
		values      []string
		want        []string
		deadLetters int
	}{
		{"json-converter.json", lines("json-converter.records"), []string{`/in {"a":1}`, "/in just text"}, 2},
		{"null-payload.json", []string{`{"schema":{"type":"string","optional":true},"payload":null}`, `{"schema":{"type":"string"},"payload":"next"}`}, []string{"/ next"}, 0},
		{"wrapped-batch.json", []string{`{"i":0}`, `{"i":1}`}, []string{`/in {"items":[{"i":0},{"i":1}]}`}, 0},
		{"text-batch.json", lines("text-batch.records"), []string{"/in cpu,host=a v=1\ncpu,host=b v=2\n"}, 0},
		{"drop-tombstones.json", []string{"tombstone", "next"}, []string{"/in next"}, 0},
		{"plain-url-withheld.json", []string{"text"}, []string{"/api/receiveOrderMessage text"}, 0},
		{"cfk-connector.yaml", []string{"text"}, []string{"/in text"}, 0},
		{"cloud-v1.json", []string{`{"a":1}`, "text"}, []string{`/in [{"a":1}]`}, 1},
		{"cloud-v2.json", []string{`{"a":1}`, "text"}, []string{`/in {"a":1}`}, 1},
	} {
		t.Run(tc.file, func(t *testing.T) {
			s := scenario.New(t)
			if tc.deadLetters == 0 {
				s.WaiveAudit() // It cannot see the records in a batch, nor those that are left out.
			}
			produceValues(s, tc.values...)
			importCase(t, s, tc.file, nil)
			s.Await("the requests and dead letters", func() bool {
				return len(s.Target.Requests()) >= len(tc.want) && len(s.DeadLetters()) >= tc.deadLetters
			})
			s.Sidecar.Stop()
			var got []string
			for _, r := range s.Target.Requests() {
				got = append(got, r.URL+" "+string(r.Body))
			}
			expect.Equal(t, "requests", got, tc.want)
			expect.Equal(t, "dead letters", len(s.DeadLetters()), tc.deadLetters)
		})
	}
}

func TestImportedConfigsAskForTokensAsTheConnectorDid(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		file, answer         string
		wantAsked, wantLogin string
		wantNote             string
	}{
		{"oauth-basic.json", `{"access_token":"t1","token_type":"Bearer"}`, "svc@shop:a+b/c= grant_type=client_credentials", "Bearer t1", ""},
		{"oauth-scope-type-case.json", `{"access_token":"t1","token_type":"MAC"}`, "svc@shop:a+b/c= grant_type=client_credentials&scope=read%2Cwrite", "MAC t1",
			"do not keep their case: SOAPAction"},
		{"token-property.json", `{"accessToken":"t1"}`, "svc@shop:a+b/c= grant_type=client_credentials&scope=any", "Bearer t1", ""},
		{"token-form.json", `{"access_token":"t1","token_type":"Bearer"}`, ": key=svc%40shop&secret=a%2Bb%2Fc%3D&type=api-key", "Bearer t1", ""},
	} {
		t.Run(tc.file, func(t *testing.T) {
			s := scenario.New(t)
			tokenURL, asked := serveTokens(t, tc.answer)
			s.Produce("ann")
			imported := importCase(t, s, tc.file, []string{"svc@shop", "a+b/c="}, "http://127.0.0.1:26000/token", tokenURL)
			sent := s.AwaitRequests("ann", 1)[0]
			expect.Equal(t, "the request for a token", <-asked, tc.wantAsked)
			expect.Equal(t, "the login", sent.Header.Get("Authorization"), tc.wantLogin)
			expect.Contains(t, strings.ReplaceAll(imported.Stdout, "\n#     ", " "), tc.wantNote)
		})
	}
}

// serveTokens also returns the first request's Basic credentials and form.
func serveTokens(t *testing.T, answer string) (url string, first <-chan string) {
	asked := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		form, _ := io.ReadAll(io.LimitReader(r.Body, 1<<10))
		select {
		case asked <- fmt.Sprintf("%s:%s %s", user, password, form):
		default:
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/token", asked
}

func TestImportedRegistryGetsItsHeaders(t *testing.T) {
	s := scenario.New(t)
	tokenURL, _ := serveTokens(t, `{"access_token":"t1"}`)
	schemas := registry.New(t)
	schemas.Gate(func(r *http.Request) int {
		if r.Header.Get("target-sr-cluster") != "lsrc-0" || r.Header.Get("Confluent-Identity-Pool-Id") != "pool-0" || r.Header.Get("Authorization") != "Bearer t1" {
			return http.StatusUnauthorized
		}
		return 0
	})
	id := schemas.Add(s.Topic+"-value", registry.Schema{Text: `{"type":"record","name":"R","fields":[{"name":"n","type":"long"}]}`})
	value := string(registry.Avro(id, 7))
	produceValues(s, value)
	importCase(t, s, "registry-headers.json", []string{"me", "pw"}, "http://127.0.0.1:26000/token", tokenURL, `http://127.0.0.1:26000"`, schemas.URL+`"`)
	expect.Equal(t, "the body", string(s.AwaitRequests(value, 1)[0].Body), `{"n":7}`)
}

func TestImportedToleranceWithoutADeadLetterTopicHoldsAFailedRecord(t *testing.T) {
	s := scenario.New(t)
	s.Target.Answer("bad", http.StatusBadRequest)
	s.Produce("bad")
	importCase(t, s, "tolerance-without-dlq.json", nil)
	s.AwaitReference("bad", stored.Held)
	s.RequireNoDeadLetters()
}

func TestImportNamesAFormThatItDoesNotRead(t *testing.T) {
	t.Parallel()
	for file, form := range map[string]string{"curl.sh": "a curl command", "terraform.tf": "is Terraform"} {
		result := scenario.Reseek(t, nil, "import", "../testdata/import/"+file)
		expect.Equal(t, "exit status and output", fmt.Sprint(result.Status, result.Stdout), "2")
		expect.Contains(t, result.Stderr, form)
		expect.Contains(t, result.Stderr, "/connectors/NAME | reseek import -")
	}
}

func TestImportedConfigDoesNotRunWithoutItsTransform(t *testing.T) {
	t.Parallel()
	masking := strings.Replace(readCase(t, "drop-tombstones.json"), "org.apache.kafka.connect.transforms.Filter", "com.example.MaskCard", 1)
	imported := scenario.Reseek(t, nil, "import", scenario.WriteFile(t, "masking.json", masking))
	expect.Equal(t, "exit status of import", imported.Status, 0)
	result := scenario.Reseek(t, []string{"RESEEK_KAFKA__BROKERS=" + port.Unused(t).Addr}, "run", "-c", scenario.WriteFile(t, "reseek.yaml", imported.Stdout))
	expect.Equal(t, "exit status of run", result.Status, 2)
	expect.Contains(t, result.Stderr, "NOT_CARRIED_OVER_skip")

	expect.Contains(t, scenario.Reseek(t, nil, "import", "../testdata/import/drop-tombstones.json").Stdout, "on_null: skip")
}

func TestImportedDeleteHasTheKeyInItsURL(t *testing.T) {
	s := scenario.New(t)
	produceValues(s, "text", "tombstone")
	importCase(t, s, "cfk-connector.yaml", nil, "configs:", "configs:\n    behavior.on.null.values: delete")
	s.AwaitFinished()
	var got []string
	for _, r := range s.Target.Requests() {
		got = append(got, r.Method+" "+r.URL)
	}
	expect.Equal(t, "requests", got, []string{"POST /in", "DELETE /in/ann"})
}
