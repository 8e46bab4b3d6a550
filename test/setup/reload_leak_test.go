package setup

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// transientSeries matches the series that appear and disappear with no reload.
var transientSeries = regexp.MustCompile(`unresolved_dead_letters|kafka_request_duration|retention_headroom`)

func TestAHundredReloadsLeakNothing(t *testing.T) {
	s := scenario.New(t, scenario.RealKafka(), scenario.WaitLimit(2*time.Minute))
	s.Global["admin.listen"] = "127.0.0.1:0"
	changing := s.AddConnector("changing", scenario.Tenants(),
		scenario.Set("destinations.file", scenario.WriteFile(t, "tenants.yaml", "acme: {concurrency: 4}\n")), scenario.Set("http.auth.bearer.token_file", scenario.WriteFile(t, "token", "t")))
	passing := s.AddConnector("passing")
	without := map[string]string{passing.File(): ""}
	s.Sidecar.StartWith(nil, "run", "-c", s.Sidecar.Mount(without))
	admin := s.Sidecar.AdminServer()

	// A round has four reloads: one that changes a connector and adds another, one that
	// is refused, one that changes nothing, and one that changes and removes.
	round := func(n int) {
		changing.Settings["http.headers.X-Round"] = fmt.Sprint(n)
		s.Sidecar.Mount(nil)
		s.Sidecar.Reload()
		name := fmt.Sprint("acme/key:", n)
		for _, c := range []*scenario.Connector{s.Connector, changing, passing} {
			c.Produce(name)
			c.AwaitAccepted(name)
		}
		admin.Expect(http.StatusOK, http.MethodGet, "/api/v1/session")
		s.Sidecar.Mount(map[string]string{"broken.yaml": "{"})
		s.Sidecar.Reload()
		s.Sidecar.Mount(nil)
		s.Sidecar.Reload()
		changing.Settings["http.headers.X-Round"] = "none"
		s.Sidecar.Mount(without)
		s.Sidecar.Reload()
	}
	series := func() []string {
		names := map[string]bool{}
		for line := range strings.Lines(admin.Expect(http.StatusOK, http.MethodGet, "/metrics")) {
			if name, _, _ := strings.Cut(line, " "); !transientSeries.MatchString(name) {
				names[name] = true
			}
		}
		return slices.Sorted(maps.Keys(names))
	}
	settle := func(n int) {
		name := fmt.Sprint("acme/settled:", n)
		changing.Produce(name)
		changing.AwaitAccepted(name)
		changing.AwaitCommitPast(name)
		s.Await("the removed connector to stop", func() bool { return len(s.Sidecar.Owned(passing)) == 0 })
		s.Await("the metrics of both", func() bool {
			return admin.Metrics(changing)["reseek_last_delivery_timestamp_seconds"] > 0 && admin.Metrics(changing)["reseek_unfinished_records"] == 0
		})
	}
	usage := func() (goroutines, files float64) {
		return admin.ProcessMetric("go_goroutines"), admin.ProcessMetric("process_open_fds")
	}
	round(0)
	settle(0)
	// The least of many looks, since work that is under way at one of them would hide a leak.
	goroutines, files := usage()
	for _, name := range scenario.Names("look-%d", 10) {
		s.Produce(name)
		s.AwaitCommitPast(name)
		goroutinesNow, filesNow := usage()
		goroutines, files = min(goroutines, goroutinesNow), min(files, filesNow)
	}
	before := series()

	const rounds = 25
	for n := 1; n <= rounds; n++ {
		round(n)
	}
	settle(rounds)
	expect.Equal(t, "series", series(), before)
	// A leak of one in each round would exceed this margin, which is for work that happens to be under way.
	const margin = 10
	s.Await(fmt.Sprintf("at most %v goroutines and %v open files", goroutines+margin, files+margin), func() bool {
		goroutinesNow, filesNow := usage()
		return goroutinesNow <= goroutines+margin && filesNow <= files+margin
	})
	goroutinesNow, filesNow := usage()
	t.Logf("goroutines %v then %v, open files %v then %v, %d series", goroutines, goroutinesNow, files, filesNow, len(before))
	expect.Equal(t, "reloads", admin.ProcessMetric(`reseek_config_reloads_total{result="applied"}`)+
		admin.ProcessMetric(`reseek_config_reloads_total{result="refused"}`), 4*(rounds+1))
	expect.Equal(t, "requests of the connector that came and went", len(passing.Target.Requests()), rounds+1)
	s.Sidecar.ExpectUndisturbed(s.Connector)
}
