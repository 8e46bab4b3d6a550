package interop

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// ClickHouse 18 reports no usage, and listens on no port that is not named here.
const clickHouseConfig = `<yandex>
<logger><console>1</console><level>warning</level></logger>
<listen_host>127.0.0.1</listen_host>
<http_port>%s</http_port>
<path>./</path>
<mark_cache_size>1000000</mark_cache_size>
<users_config>config.xml</users_config>
<profiles><default/></profiles>
<quotas><default/></quotas>
<users><default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users>
</yandex>
`

// startClickHouse runs an empty ClickHouse until the test ends, and returns its URL.
func startClickHouse(t *testing.T) string {
	t.Helper()
	addr, number := reserveAddress(t)
	server := exec.Command("clickhouse-server", "--config-file=config.xml")
	server.Dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(server.Dir, "config.xml"), fmt.Appendf(nil, clickHouseConfig, number), 0o600))
	url := "http://" + addr
	startServer(t, server, func() bool { return answersOK(url + "/ping") })
	return url
}

// clicksTable returns the statement that the manual gives.
func clicksTable(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/recipes.md")
	must(t, err)
	return regexp.MustCompile("CREATE TABLE clicks[^`]*").FindString(string(page))
}

func TestTheClickHouseRecipeInsertsEachGoodRowOnce(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(3))
	url := startClickHouse(t)
	ask(t, http.MethodPost, url, clicksTable(t))
	ask(t, http.MethodPost, url, "SYSTEM STOP MERGES") // which would hide a repeat
	bad := map[string]string{
		`{"user":"ann","page":"/","time":"2026-03-01T10:00:00Z"}`: "^rejected: Code: 27",
		`{"user":"ann","page":"/","time":1,"colour":"red"}`:       "^rejected: Code: 117",
		`{"user":7,"page":"/","time":1}`:                          "^rejected: Code: 26",
		`["ann"]`:                                                 "^invalid: ",
	}
	var records []*kgo.Record
	var want []string
	for i := range 2000 {
		user := fmt.Sprint("user-", i%8)
		records = append(records, keyed(s, user, fmt.Sprintf("{\"user\": %q,\n\"page\": \"/a\\nb\", \"time\": %d}", user, 1772359200+i)))
		want = append(want, fmt.Sprintf("%d\t%s\t/a\\nb\n", 1772359200+i, user))
	}
	for value := range bad {
		records = slices.Insert(records, 1000, keyed(s, "user-0", value))
	}
	s.ProduceRecords(records...)
	rows := func(table string) []string {
		answer := ask(t, http.MethodPost, url, "SELECT toUInt32(time), user, page FROM "+table+" ORDER BY time")
		return slices.Collect(strings.Lines(answer))
	}

	s.StartRecipe(examples+"clickhouse.yaml", "clicks", url)
	s.AwaitFinished()
	expect.Equal(t, "rows", rows("clicks"), want)
	s.ExpectDeadLetters(bad)

	// Another group sends every record again, as a crash does with some.
	s.Sidecar.Stop()
	s.Settings["group"] = s.Unique("again")
	s.Settings["storage.reference_topic"] = s.Unique("again.refs")
	s.Settings["storage.dead_letter_topic"] = s.Unique("again.dlq")
	s.Settings["storage.copy_topic"] = s.Unique("again.copies")
	s.StartRecipe(examples+"clickhouse.yaml", "clicks", url)
	s.AwaitFinished()
	expect.Equal(t, "rows with the repeats", len(rows("clicks")), 2*len(want))
	expect.Equal(t, "final rows", rows("clicks FINAL"), want)
}
