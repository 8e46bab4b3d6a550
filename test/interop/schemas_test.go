package interop

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/child"
	"reseek/test/internal/maven"
	"reseek/test/internal/record"
	"reseek/test/internal/scenario"
	"reseek/test/internal/venv"
)

// serialized is a record from one of the programs in testdata/schemas.
type serialized struct {
	Name       string
	WireFormat string // what the manual says to set for it
	Key, Value []byte // one of them is null
	Headers    []kgo.RecordHeader
	// Read is what the serializer's own deserializer made of the record, spelled in JSON as the manual says.
	Read string
}

func TestDecodesAsTheProducersOwnDeserializersDo(t *testing.T) {
	t.Parallel()
	registry := startApicurio(t)
	python, err := venv.Python("testdata/schemas/requirements.txt")
	if err != nil {
		t.Fatal(err)
	}
	// They share the registry, so that its two kinds of ID drift apart and the wrong kind leads to another schema.
	producers := []*exec.Cmd{
		apicurioSerdes(t, apicurio2, "serdes-avro-serde", "serdes-protobuf-serde", "serdes-jsonschema-serde"),
		apicurioSerdes(t, apicurio3, "avro-serde-kafka", "protobuf-serde-kafka", "jsonschema-serde-kafka"),
		exec.Command(python, "testdata/schemas/serdes.py"),
	}
	byWireFormat := map[string][]serialized{}
	for _, producer := range producers {
		for _, r := range runProducer(t, producer, registry) {
			byWireFormat[r.WireFormat] = append(byWireFormat[r.WireFormat], r)
		}
	}
	for wireFormat, records := range byWireFormat {
		t.Run(wireFormat, func(t *testing.T) {
			s := scenario.Start(t, scenario.Alone(), scenario.Set("schema_registry.url", registry+"/apis/ccompat/v7"),
				scenario.Set("schema_registry.wire_format", wireFormat), scenario.Set("schema_registry.decode", "[key, value]"))
			for _, r := range records {
				expectDecoded(t, s, r)
			}
			t.Logf("compared %d records", len(records))
		})
	}
}

func apicurioSerdes(t *testing.T, version string, names ...string) *exec.Cmd {
	t.Helper()
	var artifacts []string
	for _, name := range names {
		artifacts = append(artifacts, "io.apicurio:apicurio-registry-"+name+":"+version)
	}
	classpath, err := maven.Classpath(artifacts...)
	if err != nil {
		t.Fatal(err)
	}
	return quickJava("-Djava.io.tmpdir="+t.TempDir(), "-cp", classpath, "testdata/schemas/Serdes.java", version)
}

// runProducer gives a program the registry's URL and a file to write its records to.
func runProducer(t *testing.T, cmd *exec.Cmd, registry string) (records []serialized) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "records.json")
	cmd.Args = append(cmd.Args, registry, path)
	if err := child.Run(cmd, javaLimit); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &records); err != nil || len(records) == 0 {
		t.Fatalf("%s wrote no records: %v", cmd, err)
	}
	return records
}

func expectDecoded(t *testing.T, s *scenario.Scenario, r serialized) {
	t.Helper()
	produced := &kgo.Record{Key: r.Key, Value: r.Value, Headers: r.Headers}
	s.ProduceRecords(produced)
	id := record.From(produced).ID
	s.Await(r.Name+" to be sent or dead-lettered", func() bool {
		for _, letter := range s.DeadLetters() {
			if letter.ID == id {
				t.Errorf("%s was dead-lettered: %s", r.Name, letter.Header("__connect.errors.exception.message"))
				return true
			}
		}
		return s.Target.Accepted(id)
	})
	for _, request := range s.Target.RequestsFor(id) {
		sent := request.Body
		if r.Key != nil {
			sent = request.Key
		}
		if diff := cmp.Diff(parseExactly(t, []byte(r.Read)), parseExactly(t, sent), cmp.Comparer(sameNumber)); diff != "" {
			t.Errorf("%s (-deserializer +reseek):\n%s", r.Name, diff)
		}
	}
}
