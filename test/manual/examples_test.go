package manual

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"reseek/config"
	"reseek/test/internal/expect"
	"reseek/test/internal/pki"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

const examples = "../../docs/examples"

func TestEveryExampleLoads(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(examples, "*.yaml"))
	if err != nil || len(paths) == 0 {
		t.Fatal("no examples:", err)
	}
	pair := pki.NewAuthority("ours").Pair
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files := map[string]string{"reseek.yaml": string(text)}
			for _, name := range regexp.MustCompile(`[\w/-]+\.(pem|key|txt)\b`).FindAllString(string(text), -1) {
				files[name] = map[string]string{".pem": pair.Cert, ".key": pair.Key, ".txt": "whsec_" + strings.Repeat("c2Vj", 8)}[filepath.Ext(name)]
			}
			dir, err := os.OpenRoot(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			defer dir.Close()
			for name, content := range files {
				if err := dir.MkdirAll(filepath.Dir(name), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := dir.WriteFile(name, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if _, err := config.Load(filepath.Join(dir.Name(), "reseek.yaml"), nil); err != nil {
				t.Error(err)
			}
		})
	}
}

// runExample starts the example as it is written, with variables that give
// each of its connectors, by name, the topics and target of one of the scenario's.
func runExample(s *scenario.Scenario, name string, connectors map[string]*scenario.Connector) {
	var env []string
	for name, c := range connectors {
		env = append(env, c.ExampleVariables(name)...)
		env = append(env, "RESEEK_CONNECTORS__"+strings.ToUpper(name)+"__HTTP__URL="+c.Target.URL())
	}
	s.Sidecar.StartWith(env, "run", "-c", filepath.Join(expect.Must(filepath.Abs(examples)), name))
}

func TestTheTwoReceiversOfTheExampleFailIndependently(t *testing.T) {
	s := scenario.New(t)
	billing, search := s.Connector, s.AddConnector("search", scenario.NoTopic())
	search.Topic = billing.Topic
	billing.Target.Answer("ann", http.StatusServiceUnavailable)
	search.Target.Answer("bob", http.StatusInternalServerError)
	ann, bob := billing.Named("ann"), billing.Named("bob")
	billing.ProduceRecords(ann, bob)
	search.Expect(ann, bob)
	runExample(s, "two-receivers.yaml", map[string]*scenario.Connector{"billing": billing, "search": search})

	billing.AwaitReference("ann", stored.Retrying)
	expect.Equal(t, "attempts at search", search.AwaitDeadLetter("bob").Attempts, 5)
	billing.Target.Answer("ann", http.StatusOK)
	billing.AwaitFinished()
	expect.Equal(t, "search's requests for what failed at billing", len(search.Requests("ann")), 1)
	expect.Equal(t, "billing's requests for what failed at search", len(billing.Requests("bob")), 1)
	expect.Equal(t, "billing's dead letters", len(billing.DeadLetters()), 0)
}

func TestTheBestEffortExampleTriesOnceAndSkips(t *testing.T) {
	s := scenario.New(t)
	s.Target.Answer("fails", http.StatusInternalServerError)
	s.Target.Answer("rejected", http.StatusBadRequest)
	s.Produce("fails", "rejected", "fine")
	s.ExpectDropped("fails", "rejected")
	runExample(s, "best-effort.yaml", map[string]*scenario.Connector{"clicks": s.Connector})
	s.AwaitFinished()
	expect.Equal(t, "requests", s.Target.Counts().Requests, 3)
	s.RequireNoDeadLetters()
}

func TestTheExactlyOnceExampleHasEachEffectOnce(t *testing.T) {
	s := scenario.New(t)
	seen, effects, never := map[string]bool{}, make(chan string, 100), make(chan struct{})
	s.Target.ScriptAll(func(r target.Request) target.Reply {
		if seen[r.IdempotencyKey()] {
			return target.Reply{Status: http.StatusConflict}
		}
		seen[r.IdempotencyKey()] = true
		effects <- string(r.Body)
		return map[string]target.Reply{"answer-lost": {Break: true}, "crashed": {Until: never}}[string(r.Body)]
	})
	s.Produce("plain", "answer-lost", "crashed")
	s.ExpectDropped("answer-lost", "crashed") // the audit takes only a 2xx for a delivery
	connectors := map[string]*scenario.Connector{"payments": s.Connector}
	runExample(s, "exactly-once.yaml", connectors)
	s.AwaitRequests("answer-lost", 2)
	s.AwaitRequests("crashed", 1)
	s.Sidecar.Kill()
	runExample(s, "exactly-once.yaml", connectors)
	s.AwaitFinished()

	expect.Equal(t, "the answer to the repeat", s.Requests("crashed")[1].Status, http.StatusConflict)
	expect.Equal(t, "effects", len(effects), 3)
	s.RequireNoDeadLetters()
}
