package setup

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

const refusedReload = "cannot reload the config; the last good one stays in use"

func TestReloadTouchesOnlyTheConnectorsThatDiffer(t *testing.T) {
	s := scenario.New(t)
	changed, removed, added := s.AddConnector("changed"), s.AddConnector("removed"), s.AddConnector("added")
	token := scenario.WriteFile(t, "token", "first")
	s.Settings["http.auth.bearer.token_file"] = token
	s.Global["admin.listen"] = "127.0.0.1:0"
	// The process cannot lose this variable, which must not keep its connector from being removed.
	env := []string{"RESEEK_CONNECTORS__" + strings.ToUpper(strings.ReplaceAll(removed.Name, "-", "_")) + "__HTTP__HEADERS__X_KEY=secret"}
	s.Sidecar.StartWith(env, "run", "-c", s.Sidecar.Mount(map[string]string{added.File(): ""}))
	admin := s.Sidecar.AdminServer()
	changed.Target.Answer("bad", http.StatusBadRequest)
	changed.Produce("bad")
	changed.AwaitDeadLetter("bad")
	releaseChanged, releaseRemoved := changed.Target.Hang("in-flight"), removed.Target.Hang("in-flight")
	for _, c := range []*scenario.Connector{changed, removed} {
		c.Produce("in-flight")
		c.AwaitRequests("in-flight", 1)
	}

	changed.Settings["http.headers.X-Release"] = "two"
	s.Settings["session_timeout"] = "10000ms" // as before, in other words
	s.Sidecar.Mount(map[string]string{removed.File(): ""})
	if result := s.Sidecar.Reload(); !result.Has("msg", "config reloaded", "added", "1", "changed", "1", "removed", "1") {
		t.Fatalf("the reload gave %s", result.Text)
	}
	s.Sidecar.AwaitLog("connector changed", "connector", changed.Name, "settings", `["http.headers.X-Release"]`)

	// Two connectors are still draining, which holds up neither the new one nor the unchanged one.
	for _, c := range []*scenario.Connector{s.Connector, added} {
		c.Produce("during")
		c.AwaitAccepted("during")
	}
	releaseChanged()
	releaseRemoved()
	s.Sidecar.AwaitLog("connector stopped", "connector", removed.Name)
	changed.Produce("after")
	changed.AwaitAccepted("after")
	expect.Equal(t, "the new header", changed.Requests("after")[0].Header.Get("X-Release"), "two")
	admin.AwaitMetrics(changed, map[string]float64{`reseek_attempts_total{outcome="delivered"}`: 2, `reseek_dead_letters_total{reason="rejected"}`: 1})
	expect.Equal(t, "metrics of the removed connector", len(admin.Metrics(removed)), 0)
	admin.Expect(http.StatusNotFound, http.MethodGet, "/connectors/"+removed.Name)
	admin.Expect(http.StatusNotFound, http.MethodGet, "/api/v1/connectors/"+removed.Name)
	admin.Expect(http.StatusOK, http.MethodGet, "/api/v1/connectors/"+added.Name)

	// The unchanged connector still follows its secret's file.
	s.Must(os.WriteFile(token, []byte("second"), 0o600))
	s.Sidecar.AwaitLog("secret reloaded")
	s.Produce("rotated")
	s.AwaitAccepted("rotated")
	expect.Equal(t, "the token", s.Requests("rotated")[0].Header.Get("Authorization"), "Bearer second")

	// The removed one kept its topics and its place.
	removed.Produce("meanwhile")
	s.Sidecar.Mount(nil)
	expect.Equal(t, "the route's answer", admin.Expect(http.StatusOK, http.MethodPost, "/api/v1/reload"),
		fmt.Sprintf(`{"added":[%q],"changed":[],"removed":[],"needs_restart":[]}`+"\n", removed.Name))
	removed.AwaitAccepted("meanwhile")
	expect.Equal(t, "requests in flight at the reload", len(changed.Requests("in-flight"))+len(removed.Requests("in-flight")), 2)
	s.Sidecar.ExpectUndisturbed(s.Connector)
}

func TestReloadOfABrokenFileChangesNothingAndSaysSo(t *testing.T) {
	s := scenario.New(t)
	s.Global["admin.listen"] = "127.0.0.1:0"
	s.Global["admin.token"], s.Global["admin.read_token"] = "token-that-may-change", "token-that-may-only-look"
	folder := s.Sidecar.Mount(nil)
	s.Sidecar.StartWith(nil, "run", "-c", folder)
	admin := s.Sidecar.AdminServer()
	s.AwaitOwned()
	status := func() string { return s.Operate(0, "status").Stdout }

	// A sound change comes along with the broken file, and is not applied either.
	s.Settings["http.headers.X-Release"] = "two"
	s.Sidecar.Mount(map[string]string{"team.yaml": "connectors:\n  team:\n    topics: [a]\n    concurrency: many\n    http: {url: 'ftp://user:hunter2@x'}\n"})
	problem := filepath.Join(folder, "team.yaml") + ":4: connectors.team.concurrency"
	refusal := s.Sidecar.Reload()
	expect.Equal(t, "the log", refusal.Has("msg", refusedReload, "level", "ERROR"), true)
	expect.Equal(t, "the metric", admin.ProcessMetric("reseek_config_stale"), 1)
	s.Await("status to tell", func() bool { return strings.Contains(status(), "refused to reload its config") })
	admin.Expect(http.StatusUnauthorized, http.MethodPost, "/api/v1/reload")
	admin.Header.Set("Authorization", "Bearer token-that-may-only-look")
	admin.Expect(http.StatusForbidden, http.MethodPost, "/api/v1/reload")
	admin.Header.Set("Authorization", "Bearer token-that-may-change")
	for what, text := range map[string]string{
		"the log": refusal.Text, "status": status(), "status with the broken config": scenario.Reseek(t, nil, "status", "-c", folder).Stderr,
		"the route":    admin.Expect(http.StatusUnprocessableEntity, http.MethodPost, "/api/v1/reload"),
		"the overview": admin.Expect(http.StatusOK, http.MethodGet, "/api/v1/connectors"),
	} {
		expect.Contains(t, text, problem)
		expect.Equal(t, what+" has the password", strings.Contains(text, "hunter2"), false)
	}
	s.Produce("meanwhile")
	s.AwaitAccepted("meanwhile")
	expect.Equal(t, "the refused header", s.Requests("meanwhile")[0].Header.Get("X-Release"), "")

	// Nor is a file that a failed script has emptied taken for a removal.
	s.Sidecar.Mount(map[string]string{s.File(): "\n"})
	expect.Contains(t, s.Sidecar.Reload().Attrs["error"], s.File()+": has become empty")

	// Mended, it has a setting that applies at once, and one that cannot.
	s.Settings["http.headers.X-Release"] = ""
	s.Global["kafka.client_id"], s.Global["log.level"] = "other", "debug"
	s.Sidecar.Mount(nil)
	expect.Equal(t, "the mended reload", s.Sidecar.Reload().Attrs["msg"], "config reloaded")
	s.Sidecar.AwaitLog("these settings keep their old values until a restart", "settings", "kafka.client_id")
	expect.Equal(t, "the metric", admin.ProcessMetric("reseek_config_stale"), 0)
	expect.Equal(t, "settings that wait", admin.ProcessMetric("reseek_config_settings_needing_restart"), 1)
	s.Await("status to name the setting", func() bool { return strings.Contains(status(), "needs a restart to apply kafka.client_id") })
	expect.Equal(t, "status still tells of the refusal", strings.Contains(status(), "refused"), false)
	s.Sidecar.ExpectUndisturbed(s.Connector)

	s.Sidecar.Stop()
	var stopped struct {
		StaleConfigs []json.RawMessage `json:"stale_configs"`
	}
	s.Must(json.Unmarshal([]byte(s.Operate(0, "status", "--json").Stdout), &stopped))
	expect.Equal(t, "stale configs once the instance has stopped", len(stopped.StaleConfigs), 0)
}

func TestWatchFollowsAConfigMapAndItsLateSecret(t *testing.T) {
	s := scenario.New(t)
	s.Sidecar.StartWith(nil, "run", "--watch", "-c", s.Sidecar.Mount(nil))
	s.Target.Answer("waits", http.StatusInternalServerError)
	s.Produce("waits")
	s.AwaitReference("waits", stored.Retrying)

	token := filepath.Join(t.TempDir(), "token")
	s.Settings["http.auth.bearer.token_file"] = token
	s.Sidecar.Mount(nil)
	s.Sidecar.AwaitLog(refusedReload, "by", "watch")
	s.Must(os.WriteFile(token, []byte("late"), 0o600))
	s.Sidecar.AwaitLog("config reloaded", "by", "watch", "changed", "1")

	s.Await("a retry with the token", func() bool {
		requests := s.Requests("waits")
		return requests[len(requests)-1].Header.Get("Authorization") == "Bearer late"
	})
	s.Target.Answer("waits", http.StatusOK)
	s.AwaitTombstone("waits")
	expect.Equal(t, "refusals logged", len(s.Sidecar.Log().With("msg", refusedReload)), 1)
}

func TestAPatternLeavesAloneTheTopicsOfAConnectorAddedByReload(t *testing.T) {
	s := scenario.New(t)
	added := s.AddConnector("added", scenario.Set("storage.dead_letter_topic", s.Topic+"-failed"))
	s.Settings["topics"] = `["` + s.Topic + `*"]`
	s.Sidecar.StartWith(nil, "run", "-c", s.Sidecar.Mount(map[string]string{added.File(): ""}))
	s.AwaitOwned()
	s.Sidecar.Mount(nil)
	s.Sidecar.Reload()
	added.Target.Answer("bad", http.StatusBadRequest)
	added.Produce("bad")
	added.AwaitDeadLetter("bad")

	// A topic made later shows that the pattern has been matched again.
	s.CreateTopic(s.Topic+"-later", 1, nil)
	s.ProduceTo(s.Topic+"-later", 0, "later")
	s.AwaitAccepted("later")
	expect.Equal(t, "partitions of the pattern", s.Sidecar.Owned(s.Connector), map[string]bool{s.Topic + "/0": true, s.Topic + "-later/0": true})
}
