package registry

import (
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"reseek/config"
	"reseek/dlq"
)

var liveRegistry = flag.String("apicurio", "", "URL of the registry that the producers wrote to; its answers replace those in testdata")

// produced is a record that a real serializer wrote. See testdata/README.md.
type produced struct {
	Name, Topic, Want string
	Part              config.RecordPart
	WireFormat        config.WireFormat
	Headers           []dlq.Header
	Data              []byte
	Schema            string // set if Avro's library wrote it, with no framing and no registry
}

func TestWhatRealProducersWrite(t *testing.T) {
	apicurio := recordedApicurio(t)
	for _, producer := range []string{"java", "python"} {
		for _, p := range readLines[produced](t, "testdata/"+producer+".jsonl") {
			name := producer + ": " + p.Name
			if p.Schema != "" {
				expect(t, name, outcome(t, decoderOf(t, sr.Schema{Schema: p.Schema}), frame(1, string(p.Data))), p.Want)
				continue
			}
			settings := *apicurio
			settings.WireFormat = p.WireFormat
			r := &dlq.Record{ID: dlq.Partition{Topic: p.Topic}.At(0), Headers: p.Headers, Value: p.Data}
			if p.Part == config.KeyPart {
				r.Key, r.Value = r.Value, nil
			}
			expect(t, name, outcomeOf(t, open(t, &settings), r, p.Part), p.Want)
		}
	}

	const id999 = "\x00\x00\x00\x00\x00\x00\x03\xe7"
	for header, want := range map[string]string{
		"apicurio.value.globalId":  "invalid: has no schema with global ID 999",
		"apicurio.value.contentId": "invalid: has no schema with content ID 999",
	} {
		expect(t, header, outcomeOf(t, open(t, apicurio), recordWith("", header, id999), config.ValuePart), want)
	}
	expect(t, "no route for GUIDs", outcome(t, open(t, apicurio), []byte("\x01"+strings.Repeat("\xff", 16))), "invalid: does not look up GUIDs")
}

type exchange struct {
	URI    string `json:"uri"`
	Status int    `json:"status"`
	Body   string `json:"body"`
}

// recordedApicurio answers as the real registry did, or asks it and records its answers.
func recordedApicurio(t *testing.T) *config.SchemaRegistry {
	const path = "testdata/apicurio.jsonl"
	var mu sync.Mutex
	var recording *os.File
	if *liveRegistry != "" {
		var err error
		recording, err = os.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = recording.Close() })
	}
	answers := map[string]exchange{}
	for _, e := range readLines[exchange](t, path) {
		answers[e.URI] = e
	}
	settings, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		uri := r.URL.RequestURI()
		if base, digits, ok := strings.Cut(uri, "/guids/00000000-0000-0000-0000-"); ok { // as write.py makes them
			id, _ := strconv.ParseInt(digits, 16, 64)
			uri = base + "/ids/" + strconv.FormatInt(id, 10)
		}
		answer, ok := answers[uri]
		switch {
		case ok:
		case recording == nil:
			t.Errorf("the real registry was never asked for %s", uri)
			return
		default:
			answer = askLive(t, r, uri)
			answers[uri] = answer
			_ = json.NewEncoder(recording).Encode(answer)
		}
		w.WriteHeader(answer.Status)
		_, _ = io.WriteString(w, answer.Body)
	})
	settings.URL = config.NewSecret(settings.URL.Reveal() + "/apis/ccompat/v7")
	return settings
}

func askLive(t *testing.T, original *http.Request, uri string) exchange {
	request, _ := http.NewRequestWithContext(original.Context(), http.MethodGet, *liveRegistry+uri, nil)
	request.Header = original.Header
	request.Header.Del("Accept-Encoding")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return exchange{uri, http.StatusBadGateway, ""}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	return exchange{uri, response.StatusCode, string(body)}
}

func readLines[T any](t *testing.T, path string) (items []T) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var item T
		if err := json.Unmarshal([]byte(line), &item); err != nil {
			t.Fatal(err)
		}
		items = append(items, item)
	}
	return items
}
