package setup

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"reseek/test/internal/expect"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
)

func TestBadConfigExitsWith2AndListsEveryProblem(t *testing.T) {
	t.Parallel()
	nowhere := port.Unused(t).Addr
	valid := fmt.Sprintf(`kafka: {brokers: [%q]}
admin: {listen: off}
connectors:
  orders:
    topics: [orders]
    http:
      url: http://%[1]s/orders
`, nowhere)
	for _, tc := range []struct {
		name, file string
		env, want  []string
	}{
		{name: "unknown key", file: valid + "    concurency: 4\n", want: []string{"connectors.orders.concurency", "did you mean", "concurrency"}},
		{name: "duration without a unit", file: valid + "      timeout: 30\n", want: []string{"connectors.orders.http.timeout", "30s"}},
		{name: "required setting", file: strings.Replace(valid, "    topics: [orders]\n", "", 1), want: []string{"connectors.orders.topics"}},
		{name: "not YAML", file: "kafka: [\n", want: []string{"reseek.yaml"}},
		{
			name: "several, each by the name that was typed",
			file: valid + "    ordering: sideways\n    on_nul: skip\n",
			env:  []string{"RESEEK_CONNECTORS__ORDERS__RETRY__BACKOFF=5"},
			want: []string{"connectors.orders.ordering", "connectors.orders.on_nul", "RESEEK_CONNECTORS__ORDERS__RETRY__BACKOFF"},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			result := scenario.Reseek(t, tc.env, "run", "-c", scenario.WriteFile(t, "reseek.yaml", tc.file))
			expect.Equal(t, "exit status", result.Status, 2)
			expect.Equal(t, "standard output", result.Stdout, "")
			for _, want := range tc.want {
				if !strings.Contains(result.Stderr, want) {
					t.Errorf("%q is missing from:\n%s", want, result.Stderr)
				}
			}
		})
	}
}

func TestBadUsageExitsWith2(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"fly"}, {"run", "--fast"}, {"run", "-c", filepath.Join(t.TempDir(), "absent.yaml")}} {
		result := scenario.Reseek(t, nil, args...)
		if culprit := args[len(args)-1]; result.Status != 2 || !strings.Contains(result.Stderr, culprit) {
			t.Errorf("reseek %s: want status 2 and a word about %s, got %+v", args, culprit, result)
		}
	}
}

func TestEnvironmentAloneIsEnoughEvenOnKubernetes(t *testing.T) {
	s := scenario.New(t)
	s.Name = strings.ReplaceAll(s.Name, "-", "")
	prefix := "RESEEK_CONNECTORS__" + strings.ToUpper(s.Name)
	s.Produce("order")
	s.Sidecar.StartWith([]string{
		"RESEEK_KAFKA__BROKERS=" + strings.Join(s.Brokers, ",") + "," + s.Brokers[0],
		"RESEEK_ADMIN__LISTEN=off",
		prefix + "__TOPICS=" + s.Topic,
		prefix + "__HTTP__URL=" + s.Target.URL(),
		// What Kubernetes injects for a service named reseek.
		"RESEEK_SERVICE_HOST=127.0.0.1", "RESEEK_SERVICE_PORT=8480", "RESEEK_PORT=tcp://127.0.0.1:8480", "RESEEK_PORT_8480_TCP_PROTO=tcp",
	}, "run")
	s.AwaitAccepted("order")
	s.AwaitCommitPast("order")
}

func TestEveryFileFormatRuns(t *testing.T) {
	t.Parallel()
	asUTF16 := func(text string) string {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			encoded = binary.LittleEndian.AppendUint16(encoded, unit)
		}
		return string(encoded)
	}
	asIs := func(text string) string { return text }
	for _, tc := range []struct {
		file, format string
		encode       func(string) string
	}{
		{"reseek.YML", "\ufeffkafka:\r\n  brokers: %s\r\nadmin:\r\n  listen: \"off\"\r\nconnectors:\r\n  %s:\r\n    topics: [%s]\r\n    http: {url: %q}\r\n", asIs},
		{"reseek.json", "\ufeff" + `{"kafka":{"brokers":%q},"admin":{"listen":"off"},"connectors":{%q:{"topics":[%q],"http":{"url":%q}}}}`, asUTF16},
		{"reseek.toml", "kafka.brokers = %q\nadmin.listen = 'off'\n[connectors.%s]\ntopics = [%q]\nhttp.url = %q\n", asIs},
	} {
		t.Run(tc.file, func(t *testing.T) {
			s := scenario.New(t)
			text := fmt.Sprintf(tc.format, strings.Join(s.Brokers, ","), s.Name, s.Topic, s.Target.URL())
			override := "RESEEK_CONNECTORS__" + strings.ToUpper(strings.ReplaceAll(s.Name, "-", "_")) + "__HTTP__METHOD=PUT"
			s.Produce("order")
			s.Sidecar.StartWith([]string{override}, "run", "-c", scenario.WriteFile(t, tc.file, tc.encode(text)))
			expect.Equal(t, "method from the environment", s.AwaitRequests("order", 1)[0].Method, "PUT")
		})
	}
}
