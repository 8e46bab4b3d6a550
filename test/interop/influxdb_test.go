package interop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// Upstream's builds know the first of the two settings for usage reports, and Debian's the second.
const influxConfig = `reporting-disabled = true
reporting-enabled = false
bind-address = "%[1]s"
[meta]
dir = "%[3]s/meta"
[data]
dir = "%[3]s/data"
wal-dir = "%[3]s/wal"
[monitor]
store-enabled = false
[http]
bind-address = "%[2]s"
`

// startInfluxDB runs InfluxDB with the empty database metrics until the test ends, and returns its URL.
func startInfluxDB(t *testing.T) string {
	t.Helper()
	backupAddr, _ := reserveAddress(t)
	addr, _ := reserveAddress(t)
	dir := t.TempDir()
	config := filepath.Join(dir, "influxdb.conf")
	must(t, os.WriteFile(config, fmt.Appendf(nil, influxConfig, backupAddr, addr, dir), 0o600))
	server := "http://" + addr
	startServer(t, exec.Command("influxd", "-config", config), func() bool { return answersOK(server + "/query?q=SHOW+DATABASES") })
	ask(t, http.MethodPost, server+"/query?q=CREATE+DATABASE+metrics", "")
	return server
}

// storedTemperatures returns each point as a JSON array of its time, sensor and value, sorted as text.
func storedTemperatures(t *testing.T, server string) (points []string) {
	t.Helper()
	query := url.Values{"db": {"metrics"}, "epoch": {"ms"}, "q": {"SELECT sensor, celsius FROM temperature"}}
	var answer struct {
		Results []struct {
			Series []struct{ Values []json.RawMessage }
		}
	}
	must(t, json.Unmarshal([]byte(ask(t, http.MethodGet, server+"/query?"+query.Encode(), "")), &answer))
	for _, series := range answer.Results[0].Series {
		for _, point := range series.Values {
			points = append(points, string(point))
		}
	}
	slices.Sort(points)
	return points
}

const firstReading = 1772359200000

func TestTheInfluxDBRecipeWritesEachGoodPoint(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(3))
	server := startInfluxDB(t)
	bad := map[string]string{
		`{"sensor":"","celsius":1,"time":1}`:                                   "^rejected: .*missing tag value",
		`{"sensor":"hall\\","celsius":1,"time":1}`:                             "^rejected: .*unable to parse",
		`{"sensor":"hall","celsius":"warm","time":1}`:                          "^invalid: ",
		`{"sensor":"hall","celsius":1}`:                                        "^invalid: ",
		`{"sensor":"hall\ntemperature,sensor=forged","celsius":1,"time":1234}`: "^invalid: .*separator",
	}
	var records []*kgo.Record
	var want []string
	sensors := []string{`x\ y\="`, "hall", "hall 2", "a,b=c", `the "cold room`, "Küche"}
	for i := range 2000 {
		sensor := sensors[i%len(sensors)]
		records = append(records, keyed(s, sensor, fmt.Sprintf(`{"sensor":%q,"celsius":%d.5,"time":%d}`, sensor, i, firstReading+i)))
		want = append(want, fmt.Sprintf("[%d,%q,%d.5]", firstReading+i, sensor, i))
	}
	for value := range bad {
		records = slices.Insert(records, 1000, keyed(s, "hall", value))
	}
	s.ProduceRecords(records...)

	s.StartRecipe(examples+"influxdb.yaml", "readings", server)
	s.AwaitFinished()
	expect.Equal(t, "points", storedTemperatures(t, server), want)
	s.ExpectDeadLetters(bad)
}

func TestInfluxDBTakesValuesThatAreLinesAlready(t *testing.T) {
	server := startInfluxDB(t)
	s := scenario.New(t, scenario.Set("http.url", server+"/write?db=metrics&precision=ms"), scenario.Set("ordering", "none"),
		scenario.Set("http.batch", "{max_records: 500, format: lines}"))
	s.ExpectOtherTarget()
	bad := map[string]string{
		"temperature,sensor=hall":                              "^rejected: .*missing fields",
		`temperature,sensor=hall celsius="warm" 1772359199999`: "^rejected: .*field type conflict",
		"temperature celsius=1 1\nother value=1 1":             "^invalid: ",
	}
	var records []*kgo.Record
	var want []string
	for i := range 1000 {
		records = append(records, keyed(s, "hall", fmt.Sprintf("temperature,sensor=hall celsius=%d %d\n", i, firstReading+i)))
		want = append(want, fmt.Sprintf(`[%d,"hall",%d]`, firstReading+i, i))
	}
	for value := range bad {
		records = slices.Insert(records, 700, keyed(s, "hall", value))
	}
	// The first point of a shard sets each field's type.
	ask(t, http.MethodPost, server+"/write?db=metrics&precision=ms", string(records[0].Value))
	s.ProduceRecords(records...)

	s.Sidecar.Start()
	s.AwaitFinished()
	expect.Equal(t, "points", storedTemperatures(t, server), want)
	s.ExpectDeadLetters(bad)
}
