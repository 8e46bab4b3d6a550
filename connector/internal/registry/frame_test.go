package registry

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"reseek/config"
	"reseek/dlq"
)

// recordWith has a value, and headers as pairs of a name and a value.
func recordWith(value string, headers ...string) *dlq.Record {
	r := &dlq.Record{Value: []byte(value)}
	for i := 0; i < len(headers); i += 2 {
		r.Headers = append(r.Headers, dlq.Header{Key: headers[i], Value: []byte(headers[i+1])})
	}
	return r
}

const (
	confluentHeader, apicurioHeader = "__value_schema_id", "apicurio.value.globalId"
	longID1                         = "\x00\x00\x00\x00\x00\x00\x00\x01"
	aGUID                           = "\x01" + "0123456789abcdef"
)

func TestFraming(t *testing.T) {
	settings, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/schemas/guids/30313233-3435-3637-3839-616263646566" {
			r.URL.Path = "/schemas/ids/1"
		}
		switch r.URL.Path {
		case "/schemas/ids/7":
			w.WriteHeader(http.StatusForbidden)
		case "/schemas/ids/8":
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			holding(anInt, sr.Schema{Schema: `"string"`})(w, r)
		}
	})
	d, id1, id2 := open(t, settings), string(frame(1, "")), string(frame(2, ""))
	nullHeader := recordWith(id1 + "\x02")
	nullHeader.Headers = []dlq.Header{{Key: confluentHeader}}
	for name, tc := range map[string]struct {
		record *dlq.Record
		want   string
	}{
		"an ID in a header":         {recordWith("\x02", confluentHeader, id1), "1"},
		"the last header":           {recordWith("\x00", confluentHeader, id1, confluentHeader, id2), `""`},
		"a GUID in a prefix":        {recordWith(aGUID + "\x02"), "1"},
		"a null header":             {nullHeader, "1"},
		"the key's header":          {recordWith(id1+"\x02", "__key_schema_id", id2), "1"},
		"a stale header":            {recordWith(id2+sized("x"), confluentHeader, id1), `"x"`},
		"another registry's header": {recordWith(id1+"\x02", apicurioHeader, longID1), "1"},

		"a prefix, and a header whose schema is missing":   {recordWith(id1+"\x02", confluentHeader, string(frame(9, ""))), "1"},
		"a prefix, and a header whose schema is forbidden": {recordWith(id1+"\x02", confluentHeader, string(frame(7, ""))), "1"},
		"a prefix, and a header that holds no ID":          {recordWith(id1+"\x02", confluentHeader, "1"), "1"},

		"neither header nor prefix fits": {recordWith(id2+"\x7e", confluentHeader, id1), "invalid: do not match schema 1"},
		"a header's schema is missing":   {recordWith("\x02", confluentHeader, string(frame(9, ""))), "invalid: has no schema 9"},
		"a header's schema is forbidden": {recordWith("\x02", confluentHeader, string(frame(7, ""))), "outage: 403"},
		"a header's schema may yet come": {recordWith(id1+"\x02", confluentHeader, string(frame(8, ""))), "outage: 429"},
		"a short header":                 {recordWith("\x02", confluentHeader, aGUID[:9]), "invalid: the header __value_schema_id holds no"},
		"an unknown GUID":                {recordWith("\x01" + strings.Repeat("x", 20)), "invalid: no schema with the record's GUID"},
		"Glue":                           {recordWith("\x03\x00" + aGUID[1:] + "\x02"), "invalid: AWS Glue"},
		"Glue, compressed":               {recordWith("\x03\x05" + aGUID[1:] + "\x02"), "invalid: AWS Glue"},
		"Apicurio's header":              {recordWith("\x02", apicurioHeader, longID1), "invalid: ending in /apis/ccompat/v7"},
		"Apicurio's prefix":              {recordWith("\x00" + longID1 + "\x02"), "invalid: ending in /apis/ccompat/v7"},
		"Apicurio's artifact":            {recordWith("\x02", "apicurio.value.artifactId", "a"), "invalid: only by the header apicurio.value.artifactId"},
	} {
		expect(t, name, outcomeOf(t, d, tc.record, config.ValuePart), tc.want)
	}
}

func TestAWrongURLIsAnOutageWhateverTheID(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"a plain 404": http.NotFound,
		"a web page":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"no such route": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, `{"error_code":404,"name":"NotFoundException"}`)
		},
	} {
		settings, _ := serve(t, handler)
		settings.URL = config.NewSecret(settings.URL.Reveal() + "/apis/ccompat/v7/")
		d := open(t, settings)
		for _, r := range []*dlq.Record{recordWith(aGUID), recordWith("", apicurioHeader, longID1)} {
			expect(t, name, outcomeOf(t, d, r, config.ValuePart), "outage: check schema_registry.url")
		}
		expect(t, name, outcomeOf(t, d, recordWith("", apicurioHeader, "1"), config.ValuePart), "invalid: holds no ID of 8 bytes")
	}
}

func TestTheSubjectLeadsToTheContext(t *testing.T) {
	enum := func(symbol string) string { return `{"type":"enum","name":"E","symbols":["` + symbol + `"]}` }
	refers := func(subject string) sr.Schema {
		return sr.Schema{Schema: `"E"`, References: []sr.SchemaReference{{Name: "E", Subject: subject, Version: 1}}}
	}
	answers := map[string]sr.SubjectSchema{
		"/schemas/ids/1?subject=home-value":              {Subject: "home-value", Schema: refers("e")},
		"/schemas/ids/1?subject=home-key":                {Schema: sr.Schema{Schema: enum("KEY")}},
		"/schemas/ids/1?subject=linked-value":            {Subject: ":.eu:linked-value", Schema: refers("between")},
		"/schemas/ids/1?subject=across-value":            {Subject: ":.eu:across-value", Schema: refers(":.us:e")},
		"/contexts/.eu/schemas/ids/1":                    {Schema: sr.Schema{Schema: enum("PINNED")}},
		"/subjects/e/versions/1?deleted=true":            {Schema: sr.Schema{Schema: enum("HOME")}},
		"/subjects/:.eu:between/versions/1?deleted=true": {Schema: refers("e")},
		"/subjects/:.eu:e/versions/1?deleted=true":       {Schema: sr.Schema{Schema: enum("EU")}},
		"/subjects/:.us:e/versions/1?deleted=true":       {Schema: sr.Schema{Schema: enum("US")}},
	}
	settings, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(answers[r.URL.RequestURI()])
	})
	in := func(topic string) *dlq.Record {
		return &dlq.Record{ID: dlq.Partition{Topic: topic}.At(0), Key: frame(1, "\x00"), Value: frame(1, "\x00")}
	}
	d := open(t, settings)
	for topic, want := range map[string]string{"home": `"HOME"`, "linked": `"EU"`, "across": `"US"`} {
		expect(t, topic, outcomeOf(t, d, in(topic), config.ValuePart), want)
	}
	expect(t, "key", outcomeOf(t, d, in("home"), config.KeyPart), `"KEY"`)

	pinned := *settings
	pinned.URL = config.NewSecret(settings.URL.Reveal() + "/contexts/.eu")
	expect(t, "pinned", outcomeOf(t, open(t, &pinned), in("home"), config.ValuePart), `"PINNED"`)
}
