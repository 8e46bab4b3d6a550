package mapping

import (
	"strings"
	"testing"

	"reseek/config"
)

func TestConverters(t *testing.T) {
	bare, enveloped := config.Mapping{Converter: config.JSONConverter}, config.Mapping{Converter: config.JSONWithSchemaConverter}
	asText := config.Mapping{Converter: config.JSONConverter, TextOutput: true}
	envelope := func(schema, payload string) string { return `{"schema":` + schema + `,"payload":` + payload + `}` }
	const order = `{"type":"struct","fields":[{"field":"z","type":"int8"},{"field":"private","type":"string","default":"d"},` +
		`{"field":"o","type":"array","items":{"type":"double"},"optional":true}]}`
	const refused = "invalid: mapping.converter: "
	for _, tc := range []struct {
		settings    config.Mapping
		value, want string
	}{
		{bare, "\ufeff{\"z\": 1.50,\n \"a\": \" \"}\n", `k {"z":1.50,"a":" "}`},
		{bare, `"a\"b"`, `k "a\"b"`},
		{asText, `"a\"b"`, `k a"b`},
		{asText, `""`, `k `},
		{bare, `null`, "k " + null},
		{bare, ``, "k " + null},
		{bare, `{"private":`, refused + "the value is not JSON"},
		{bare, `{} private`, refused + "the value is not JSON"},

		{enveloped, envelope(order, `{"card":"1234","o":[1, 2.5],"z":1}`), `k {"z":1,"private":"d","o":[1,2.5]}`},
		{enveloped, envelope(order, `{"z":1,"z":2,"private":null}`), `k {"z":2,"private":"d","o":null}`},
		{enveloped, envelope(`null`, `{"b":1,"a":2}`), `k {"b":1,"a":2}`},
		{enveloped, envelope(`{"type":"map","keys":{"type":"int8"},"values":`+order+`}`, `[[1,{"z":1,"x":0}]]`), `k [[1,{"z":1,"private":"d","o":null}]]`},
		{enveloped, envelope(`{"type":"string","optional":true}`, `null`), "k " + null},
		{enveloped, null, "k " + null},
		{enveloped, envelope(order, `{}`), refused + "the payload lacks"},
		{enveloped, envelope(order, `{"z":128}`), refused + "the payload has something that is not the int8"},
		{enveloped, envelope(order, `{"z":1,"private":1}`), refused + "the payload has something that is not the string"},
		{enveloped, envelope(`{"type":"private"}`, `1`), refused + "the value's schema has no type"},
		{enveloped, `{"payload":1}`, refused + "the value is not an object of just"},
		{enveloped, `{"schema":null,"payload":1,"private":2}`, refused + "the value is not an object of just"},
		{enveloped, envelope(strings.Repeat(`{"type":"array","items":`, 200)+"null"+strings.Repeat("}", 200), `[]`), refused + "the value's schema is nested"},
		{enveloped, envelope(`{"type":"array","items":{"type":"string","default":"`+strings.Repeat("x", 600)+`"}}`, `[null,null]`), refused + "the payload takes more"},
	} {
		got := deliverAndDescribe(t.Context(), t, mapper(t, tc.settings), delivery(7, "k", tc.value))
		startsAlike := strings.HasPrefix(tc.want, refused) && strings.HasPrefix(got, tc.want)
		if got != tc.want && !startsAlike {
			t.Errorf("%s of %.200q:\n got %s\nwant %s", tc.settings.Converter, tc.value, got, tc.want)
		}
	}
}

func TestValuesThatBecomeNullAreSkippedLikeTombstones(t *testing.T) {
	m := mapper(t, config.Mapping{Converter: config.JSONConverter, Value: `if . == null then error else .after end`, ValueNulls: true})
	m.skipsNulls = true
	const skipped = "filtered: its value comes out as null, and on_null is skip"
	for value, want := range map[string]string{`null`: skipped, `{"after":null}`: skipped, `{"after":1}`: "k 1"} {
		if got := deliverAndDescribe(t.Context(), t, m, delivery(7, "k", value)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", value, got, want)
		}
	}
}

func TestAConverterReadsWhatTheRegistryDecoded(t *testing.T) {
	m := mapper(t, config.Mapping{Converter: config.JSONConverter, TextOutput: true, Registry: registryOf(t, config.ValuePart)})
	for value, want := range map[string]string{"\x00\x00\x00\x00\x01\x00": "k " + null, "\x00\x00\x00\x00\x01\x02\x02a": "k a"} {
		if got := deliverAndDescribe(t.Context(), t, m, delivery(7, "k", value)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", value, got, want)
		}
	}
}
