package destinations

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/dlq"
	"reseek/test/internal/expect"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
)

// withTable returns a scenario that is not yet started, and the path of its table, in which TARGET stands for the target.
func withTable(t *testing.T, table string, opts ...scenario.Option) (*scenario.Scenario, string) {
	path := filepath.Join(t.TempDir(), "tenants.yaml")
	s := scenario.NewWithAdmin(t, append(opts, scenario.Tenants(), scenario.Set("destinations.file", path))...)
	replaceTable(s, path, table)
	return s, path
}

func replaceTable(s *scenario.Scenario, path, table string) {
	s.ReplaceFile(path, strings.ReplaceAll(table, "TARGET", "http://"+s.Target.Addr()))
}

func TestTableIsEditedWithNoRestartAndKeepsSecretsApart(t *testing.T) {
	secret := scenario.WriteFile(t, "acme.token", "acme-first")
	table := "acme: {http: {url: TARGET/acme, auth: {bearer: {token_file: " + secret + "}}}}\nplain: {}\n"
	s, path := withTable(t, table, scenario.Set("http.auth.bearer.token", "connector-token"), scenario.Set("http.headers.X-Own", "connector-header"))
	sent := func(name string) string {
		s.AwaitAccepted(name)
		r := s.Requests(name)[0]
		return fmt.Sprint(r.URL, r.Header["Authorization"], r.Header["X-Own"])
	}
	s.Sidecar.Start()
	s.Produce("acme/a:1", "plain/b:1", "globex/c:1")
	expect.Equal(t, "a row with a URL", sent("acme/a:1"), "/acme[Bearer acme-first] []")
	expect.Equal(t, "an empty row", sent("plain/b:1"), "/records[Bearer connector-token] [connector-header]")
	admin := s.Sidecar.AdminServer()
	admin.AwaitMetrics(s.Connector, map[string]float64{`reseek_destinations{state="unknown"}`: 1})

	replaceTable(s, path, table+"globex: {http: {ulr: TARGET/globex}}\n")
	s.ReplaceFile(secret, "acme-second")
	const refused = "cannot reload the table of destinations; the last good one stays in use"
	s.Sidecar.AwaitLog(refused)
	s.Sidecar.AwaitLog("secret reloaded")
	admin.AwaitMetrics(s.Connector, map[string]float64{"reseek_destination_table_stale": 1, "reseek_destination_table_rows": 2})
	s.Produce("acme/a:2")
	expect.Equal(t, "after a bad edit and a rotation", sent("acme/a:2"), "/acme[Bearer acme-second] []")
	expect.Equal(t, "requests for a tenant with no row", len(s.Requests("globex/c:1")), 0)

	replaceTable(s, path, table+"globex: {http: {url: TARGET/globex}}\n")
	expect.Equal(t, "a new row", sent("globex/c:1"), "/globex[] []")
	admin.AwaitMetrics(s.Connector, map[string]float64{
		"reseek_destination_table_stale": 0, "reseek_destination_table_rows": 3, "reseek_destination_table_errors_total": 1,
	})
	expect.Equal(t, "warnings that name the line", len(s.Sidecar.Log().Containing("tenants.yaml:3: globex.http.ulr")), 1)
	expect.Equal(t, "secrets in the log", len(s.Sidecar.Log().Containing("acme-second")), 0)
}

func TestTenantWithNoRowIsRejectedOrGetsTheDefault(t *testing.T) {
	s, path := withTable(t, "acme: {}\n", scenario.Set("destinations.on_unknown", "default"))
	strict := s.AddConnector("strict", scenario.Tenants(), scenario.Set("destinations.file", path), scenario.Set("destinations.on_unknown", "reject"))
	s.Sidecar.Start()
	s.Produce("globex/a")
	strict.Produce("globex/a", "acme/b")
	s.AwaitAccepted("globex/a")
	strict.AwaitAccepted("acme/b")
	strict.AwaitDeadLetter("globex/a")
	expect.Equal(t, "requests for the rejected record", len(strict.Requests("globex/a")), 0)
}

func TestCheckTestsRowsAndBacklogs(t *testing.T) {
	var table strings.Builder
	dead := port.Unused(t).Addr
	for n := range 100 {
		fmt.Fprintf(&table, "up%d: {http: {url: TARGET/%[1]d}}\ndown%[1]d: {http: {url: 'http://%s/%[1]d'}}\n", n, dead)
	}
	s, _ := withTable(t, table.String(), scenario.TopicConfig("cleanup.policy", "compact"))
	s.WaiveAudit()
	s.Produce("up7/a")
	s.Check("--sample").ExpectFindings(t, 0, `# Destination: "up7"`, "POST http://"+s.Target.Addr()+"/7$")
	s.Check("--destination", "up7").ExpectFindings(t, 0, `OK rows "up7": connected`)
	s.Check("--destination", "Up7").ExpectFindings(t, 1, `FAIL rows .* has no row for "Up7"`)

	s.Sidecar.Start()
	s.AwaitOwned()
	s.Sidecar.Stop()
	plantBacklog(s, `"destination":"acme","destination_by":"{header.org}","ordering":"key"`)
	s.Check().ExpectFindings(t, 1,
		"OK table .* has 200 rows, on 2 hosts", "OK rows connected to the target of 100 rows",
		`FAIL rows "down0", .* and 95 more: cannot use `+dead+": connection refused",
		"WARN backlogs a compacted source", `FAIL backlogs 1 backlog opened while destinations.by was "{header.org}"`)
}

// plantBacklog leaves what an instance with other settings would have, in the source's first partition.
func plantBacklog(s *scenario.Scenario, fields string) {
	value := `{"v":2,"from":0,"topic_id":"AAAAAAAAAAAAAAAAAAAAAQ",` + fields + `}`
	backlog := &kgo.Record{Topic: s.ReferenceTopic(), Key: []byte("!backlog/" + s.Topic + "/0/1/1"), Value: []byte(value)}
	backlog.Headers = []kgo.RecordHeader{{Key: "reseek.epoch", Value: []byte("1000000")}}
	s.Must(s.NewClient().ProduceSync(s.Context(), backlog).FirstErr())
	cluster := expect.Must(dlq.Connect(expect.Must(config.Load(s.Sidecar.Config(), nil)).Kafka))
	defer cluster.Close()
	references := expect.Must(cluster.Describe(s.Context(), s.ReferenceTopic())).Topics[s.ReferenceTopic()]
	commit := dlq.Commit{Offset: 1, LeaderEpoch: -1, Backlogs: true, ReferenceTopicID: references.ID}
	s.Must(cluster.SetCommits(s.Context(), s.Group(), map[dlq.Partition]dlq.Commit{{Topic: s.Topic}: commit}))
}
