package setup

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestOneConnectorsMissingSecretStopsNoOther(t *testing.T) {
	s := scenario.New(t)
	s.AddConnector("other", scenario.Set("http.auth.bearer.token_file", "missing"))
	folder := s.Sidecar.Mount(nil)
	reseek := func(status int, args ...string) scenario.Result {
		t.Helper()
		result := scenario.Reseek(t, nil, append(args, "-c", folder)...)
		expect.Equal(t, "the status of "+strings.Join(args, " ")+result.Stderr, result.Status, status)
		return result
	}
	expect.Contains(t, reseek(2, "run").Stderr, "other.yaml:6: ", "token_file: the file cannot be read")

	s.Sidecar.StartWith(nil, "run", "-c", "ignored.yaml", "-c", folder, "--connector", s.Name)
	s.Produce("one")
	s.AwaitAccepted("one")
	expect.Equal(t, "warnings of the repeated -c", len(s.Sidecar.Log().With("level", "WARN").Containing("-c is given 2 times")), 1)
	expect.Equal(t, "a reload", s.Sidecar.Reload().Has("msg", "config reloaded", "added", "0"), true)
	expect.Contains(t, reseek(0, "status").Stdout, "running", "not started")
	expect.Contains(t, reseek(0, "refs", "list", "--connector", s.Name, "-c", "ignored.yaml").Stderr, "only the last")
}

func TestOfflineCheckAndConfigNeedNoNetworkAndShowNoSecret(t *testing.T) {
	s := scenario.New(t)
	s.Global["kafka.brokers"] = "[" + s.Target.Addr() + "]" // which counts connections
	s.Global["kafka.sasl"] = "{mechanism: PLAIN, username: hunter2, password_file: hunter2}"
	s.Settings["http.url"] = s.Target.URL() + "?key=hunter2"
	s.Settings["mapping.value"] = `'{key: "hunter2"}'`
	s.Settings["schema_registry.url"] = s.Target.URL()
	s.Sidecar.Settings["retry.max_age"] = "1h"
	folder := s.Sidecar.Mount(nil)
	env := []string{"RESEEK_DEFAULTS__HTTP__HEADERS__X_KEY=hunter2", "RESEEK_LOG__LEVEL=warn"}

	expect.Equal(t, "the status with secrets", scenario.Reseek(t, env, "check", "--offline", "-c", folder).Status, 2)
	checked := scenario.Reseek(t, env, "check", "--offline", "--no-secrets", "-c", folder)
	expect.Equal(t, "the status without", checked.Status, 0)
	expect.Contains(t, checked.Stdout, "valid, with 1 connector; no secret's file was read")

	shown := scenario.Reseek(t, env, "config", "-c", folder)
	table := regexp.MustCompile(" +").ReplaceAllString(strings.ReplaceAll(shown.Stdout, folder+"/", ""), " ")
	expect.Contains(t, table, "\nlog.level warn RESEEK_LOG__LEVEL\n", ".concurrency 64 built-in\n", "\nkafka.sasl.password_file [no such file] 00-shared.yaml:",
		".retry.max_age 1h 00-shared.yaml:8 (defaults)\n", ".http.url [redacted] "+s.File()+":4\n", ".http.headers.X-Key [redacted] RESEEK_DEFAULTS__HTTP__HEADERS__X_KEY (defaults)\n")
	asJSON := scenario.Reseek(t, env, "config", "--json", "-c", folder)
	expect.Contains(t, asJSON.Stdout, `{"key":"log.level","value":"warn","source":"RESEEK_LOG__LEVEL"}`)
	expect.Equal(t, "a secret is shown", strings.Contains(checked.Stdout+shown.Stdout+shown.Stderr+asJSON.Stdout, "hunter2"), false)
	expect.Equal(t, "connections", s.Target.Counts().Connections, 0)
}

func TestTheSchemaTakesTheExamplesAndRefusesMistakes(t *testing.T) {
	t.Parallel()
	printed := expect.Must(jsonschema.UnmarshalJSON(strings.NewReader(scenario.Reseek(t, nil, "config", "--schema").Stdout)))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("reseek.schema.json", printed); err != nil {
		t.Fatal(err)
	}
	schema := expect.Must(compiler.Compile("reseek.schema.json")) // which checks it against the draft's own schema
	validate := func(text []byte) error {
		var document map[string]any
		if err := yaml.Unmarshal(text, &document); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(expect.Must(jsonschema.UnmarshalJSON(bytes.NewReader(expect.Must(json.Marshal(document))))))
	}

	examples := map[string][]byte{
		"spellings": []byte("defaults: {pacing: off, ordering: KEY, concurrency: '1_000', ttl: 1d12h, max_buffer_bytes: 1.5 MiB, topics: 'a, b', rate_limit: 0.5,\n" +
			"  http: {version: 1.1, method: '{header.method}', url: }, kafka: {linger: 0, partition: 3}, start: 2026-03-01}"),
	}
	for _, path := range append(expect.Must(filepath.Glob("../../docs/examples/*.yaml")), "../../docs/deploy/compose/reseek.yaml", "../../cmd/reseek/packaging/deb/reseek.yaml") {
		examples[path] = expect.Must(os.ReadFile(path))
	}
	for name, text := range examples {
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, mistake := range []string{
		"conectors: {}", "log: {level: loud}", "defaults: {retry: {backoff: 5}}", "defaults: {concurrency: 0}", "defaults: {max_buffer_bytes: 1TB}",
		"connectors: {a: {http: {urll: x}}}", "connectors: {a: {http: {rules: {r: {action: skip}}}}}", "connectors: {a b: {}}", "admin: {profiling: maybe}",
	} {
		if validate([]byte(mistake)) == nil {
			t.Errorf("the schema takes %s", mistake)
		}
	}
}

func TestConnectsToolsFindWhatTheyAskFor(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(2))
	s.Settings["topics"] = `["` + s.Topic + `*"]`
	s.Global["admin.listen"], s.Global["admin.read_token"], s.Global["admin.token"] = "127.0.0.1:0", "token-that-may-only-look", "token-that-may-change"
	s.Sidecar.Start()
	admin, one := s.Sidecar.AdminServer(), "/connectors/"+s.Name
	s.ProduceTo(s.Topic, 1, "a", "b")
	s.AwaitCommitPast("b")
	expect.Contains(t, admin.Expect(http.StatusOK, http.MethodGet, "/health"), `"status":"healthy"`)
	admin.Header.Set("Accept", "application/json")
	for _, path := range []string{"/", "/connector-plugins", one + "/topics", one + "/offsets"} {
		admin.Expect(http.StatusUnauthorized, http.MethodGet, path)
	}
	admin.Header.Set("Authorization", "Bearer token-that-may-only-look")
	admin.Expect(http.StatusForbidden, http.MethodPut, one+"/stop")

	for accept, want := range map[string]string{
		"application/json": `{"version":"3.9.0","commit":"reseek `, "application/json, text/plain, */*": `"kafka_cluster_id":"`,
		"": "<html", "*/*": "<html", "text/html,application/json;q=0.9": "<html", "application/json;q=0": "<html",
	} {
		admin.Header.Set("Accept", accept)
		expect.Contains(t, admin.Expect(http.StatusOK, http.MethodGet, "/"), want)
	}
	get := func(path string) string { return admin.Expect(http.StatusOK, http.MethodGet, path) }
	expect.Contains(t, get("/connector-plugins?connectorsOnly=false"), `[{"class":"reseek","type":"sink","version":"`)
	expect.Contains(t, get("/connector-plugins/reseek/config"), `{"name":"topics","type":"STRING","required":true`)
	expect.Equal(t, "topics", get(one+"/topics"), `{"`+s.Name+`":{"topics":["`+s.Topic+`"]}}`+"\n")
	expect.Contains(t, get(one+"/offsets"), `{"partition":{"kafka_topic":"`+s.Topic+`","kafka_partition":1},"offset":{"kafka_offset":2}}`)
	expect.Contains(t, get(one+"/tasks-config"), `{"`+s.Name+`-0":{`)

	admin.Header.Set("Authorization", "Bearer token-that-may-change")
	expect.Contains(t, admin.Expect(http.StatusMethodNotAllowed, http.MethodDelete, one+"/offsets"), "reseek offsets set")
	admin.Expect(http.StatusNoContent, http.MethodPut, one+"/stop")
	s.Await("the connector to stop", func() bool { return strings.Contains(get(one+"/status"), `"state":"STOPPED"`) })
	s.Produce("while-stopped")
	s.Await("the record to count as lag", func() bool { return admin.Metrics(s.Connector)["reseek_lag_records"] == 1 })
	expect.Equal(t, "requests while stopped", len(s.Requests("while-stopped")), 0)
	admin.Expect(http.StatusAccepted, http.MethodPut, one+"/resume")
	s.AwaitAccepted("while-stopped")
	s.Await("the connector to run", func() bool { return strings.Contains(get(one+"/status"), `"state":"RUNNING"`) })
}
