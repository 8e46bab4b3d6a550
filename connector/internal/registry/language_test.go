package registry

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"reseek/config"
	"reseek/dlq"
)

func TestLanguageOf(t *testing.T) {
	for text, want := range map[string]language{
		`// {}` + "\nmessage M {}":                 protobufLanguage,
		`"string"`:                                 avroLanguage,
		`["null","int"]`:                           avroLanguage,
		`/* R */ {"type":"record"}`:                avroLanguage,
		`{"type":"array","items":{"type":"long"}}`: avroLanguage,
		`true`:                           jsonLanguage,
		`{"properties":{}}`:              jsonLanguage,
		`{"type":["string","null"]}`:     jsonLanguage,
		`{"type":"array"}`:               jsonLanguage,
		`{"$schema":"","type":"string"}`: jsonLanguage,
		`{"type":"array","items":[{"type":"string"},{"type":"number"}]}`: jsonLanguage,
		`{"type":"array","items":{"type":"string"}}`:                     avroOrJSON,
	} {
		if got := languageOf(text); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestASchemaOfTwoLanguagesIsNeverGuessedAt(t *testing.T) {
	settings, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[bool]string{true: `[]`, false: `{"type":"string"}`}[strings.HasSuffix(r.URL.Path, "/references")])
	})
	settings.URL = config.NewSecret(settings.URL.Reveal() + "/apis/ccompat/v7")
	const prefix, both = "\x00" + longID1, " 1234567890123456" // to Avro, the space is a length of 16
	d := open(t, settings)
	for want, r := range map[string]*dlq.Record{
		`"avro"`:                   recordWith(prefix + sized("avro")),
		`"json"`:                   recordWith(prefix + `"json"`),
		"invalid: be Avro or JSON": recordWith(prefix + both),
		both:                       recordWith(both, apicurioHeader, longID1),
		`"1234567890123456"`:       recordWith(both, apicurioHeader, longID1, "apicurio.value.encoding", "BINARY"),
	} {
		expect(t, string(r.Value), outcomeOf(t, d, r, config.ValuePart), want)
	}
}
