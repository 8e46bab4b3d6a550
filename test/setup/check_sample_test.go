package setup

import (
	"bufio"
	"io"
	"net/http"
	"net/textproto"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/registry"
	"reseek/test/internal/scenario"
)

func TestCheckSampleIsTheRequestThatRunMakes(t *testing.T) {
	s := scenario.New(t, scenario.Set("http.headers.X-Key", "hush-header"), scenario.Set("on_null", "skip"))
	s.Settings["http.url"] = "http://hush:hush@" + s.Target.Addr() + "/records/hush-hush-hush-hush?key=hush&hush"
	s.Produce("older")
	newest := s.Named(`ann lee:{"n":1}`)
	newest.Headers = []kgo.RecordHeader{{Key: "traceparent", Value: []byte("00-1")}, {Key: "internal", Value: []byte("hush")}}
	s.ProduceRecords(newest, &kgo.Record{Key: []byte("skipped")})
	s.ExpectDropped("skipped:null")

	got := s.Check("--sample")
	if got.Status != 0 || strings.Contains(got.Stdout+got.Stderr, "hush") {
		t.Fatalf("want success and no secret, got %+v", got)
	}
	expect.Equal(t, "connections to the target", s.Target.Counts().Connections, 0)
	lines := strings.SplitN(got.Stdout, "\n", 3)
	expect.Equal(t, "request line", lines[1], "POST http://"+s.Target.Addr()+"/records/[redacted]?key=[redacted]&[redacted]")
	rest := bufio.NewReader(strings.NewReader(lines[2]))
	header, err := textproto.NewReader(rest).ReadMIMEHeader()
	s.Must(err)
	body, err := io.ReadAll(rest)
	s.Must(err)

	s.Sidecar.Start()
	sent := s.AwaitRequests(string(newest.Value), 1)[0]
	want := sent.Header.Clone()
	want.Set("Host", s.Target.Addr())
	for _, secret := range []string{"Authorization", "X-Key", scenario.InstanceHeader} {
		want.Set(secret, "[redacted]")
	}
	expect.Equal(t, "headers", http.Header(header), want)
	expect.Equal(t, "body", string(body), string(sent.Body)+"\n")
}

func TestCheckSampleOfAGivenRecord(t *testing.T) {
	s := scenario.New(t, scenario.Set("on_null", "delete"))
	if got := s.Check("--sample"); got.Status != 1 || !strings.Contains(got.Stderr, "no record to show; produce one") {
		t.Errorf("an empty topic gave %+v", got)
	}
	s.ProduceRecords(s.Named("ann:\x1b[2J\xff é"), &kgo.Record{Key: []byte("bob")}, s.Named("carl"))

	s.Check("--sample", s.Topic+"/0/0").ExpectFindings(t, 0, "Kafka-Offset: 0", `ann:\\x1b\[2J\\xff é$`)
	s.Check("--sample", s.Topic+"/0/1").ExpectFindings(t, 0, "DELETE http", "Kafka-Tombstone: true")
	for id, want := range map[string]string{"/0/3": "no committed record", "/0/99": "no committed record", "/5/0": "does not exist"} {
		if got := s.Check("--sample", s.Topic+id); got.Status != 1 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s gave %+v, want status 1 and %q", id, got, want)
		}
	}
}

func TestCheckSampleIsDecodedAndMapped(t *testing.T) {
	schemas := registry.New(t)
	payment := schemas.Add("payment", registry.PaymentSchema)
	s := scenario.New(t, scenario.Set("schema_registry.url", schemas.URL),
		scenario.Set("mapping.filter", ".id > 0"), scenario.Set("mapping.value", `'{sum, total: (.sum + .note)}'`))
	for _, value := range [][]byte{
		registry.Avro(payment, 1, []byte{100}, 0), registry.Avro(payment, 0, []byte{1}, 0),
		registry.Avro(payment, 2, []byte{1}, 1, "a\u009bnote"), registry.Avro(payment, 3),
	} {
		s.ProducePayload(nil, value)
	}
	s.Check("--sample", s.Topic+"/0/0").ExpectFindings(t, 0, `# Decoded value: \{"id":1,"note":null,"sum":1.00\}$`, "POST ", `\{"sum":1.00,"total":1\}$`)
	s.Check("--sample", s.Topic+"/0/1").ExpectFindings(t, 0, `# .* would leave out .*: mapping.filter is not true`, `# Decoded value: \{"id":0`)
	for id, want := range map[string]string{"/0/2": `mapping.value failed: cannot add: number (0.01) and string ("a\u009bnote")`, "/0/3": "do not match schema 1: "} {
		if got := s.Check("--sample", s.Topic+id); got.Status != 1 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s gave %+v, want status 1 and %q", id, got, want)
		}
	}
}

func TestCheckShowsAFilterThatDropsRecordsAndBatchesThatStaySmall(t *testing.T) {
	s := scenario.New(t, scenario.Set("mapping.value", "'.after | values'"), scenario.Set("http.batch.max_records", "500"))
	for i := range 30 {
		s.ProducePayload([]byte("row"), []byte([]string{`{"after":{"n":1}}`, `{"after":{"n":2}}`, `{"after":null}`}[i%3]))
	}
	s.Check("--sample").ExpectFindings(t, 0,
		`# .* would leave out 10 of the last 30 records of .*/0, such as .*/0/29: mapping.value gave no output`, `\[\{"n":2\}\]$`)
	s.Check().ExpectFindings(t, 0, `WARN .* the last 30 records of .* have only 1 keys?; set http.batch.in_order`)
}
