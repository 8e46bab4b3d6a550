package fill

import (
	"strings"
	"testing"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

func TestRender(t *testing.T) {
	source := &dlq.Record{
		ID: dlq.Partition{Topic: "orders", Number: 1}.At(51), Timestamp: 1700, Key: []byte(`{"id":"k"}`),
		Value: []byte(`{"big":12345678901234567890123,"a":{"b":"é\"x"},"a.b":true,"*":1.50,"@this":2,"list":[{"n": 7}],"none":null}`),
		Headers: []dlq.Header{
			{Key: "h.1", Value: []byte("first")}, {Key: "h.1", Value: []byte("last")},
			{Key: "null"}, {Key: "binary", Value: []byte{0xff}},
		},
	}
	for text, want := range map[string]string{
		"{topic}/{partition}/{offset}@{timestamp}":  "<orders>/<1>/<51>@<1700>",
		"{key} {key.id} {header.h.1}":               `<{"id":"k"}> <k> <last>`,
		`{value.big} {value.a.b} {value.a\.b}`:      `<12345678901234567890123> <é"x> <true>`,
		"{value.*} {value.@this} {value.list.#|no}": "<1.50> <2> <no>",
		"{value.list.0.n} {value.list}":             `<7> <[{"n":7}]>`,
		"{value.none|a|b}{header.null|}":            "<a|b><>",
		`{"name":"{value.a.b}"}`:                    `{"name":"<é\"x>"}`,
		`["{header.binary}"]`:                       "{header.binary} is not UTF-8, so JSON cannot hold it",
		"{value.none}":                              "{value.none} " + missing,
		"{value.a.b.c}":                             "{value.a.b.c} " + missing,
		"{header.null}":                             "{header.null} " + missing,
	} {
		template, err := config.ParseTemplate(text)
		if err != nil {
			t.Fatal(err)
		}
		got, err := new(From(sink.Delivery{Record: &dlq.Record{}, Unmapped: source})).Render(template, func(s string) string { return "<" + s + ">" })
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestBrokenJSONHasNoFields(t *testing.T) {
	template, _ := config.ParseTemplate("{value.id}")
	for _, value := range []string{`{"id":"a","b":`, `x {"id":1}`, "", `{"id":1,"b":` + strings.Repeat("[", 1<<20)} {
		_, err := new(From(sink.Delivery{Record: &dlq.Record{Value: []byte(value)}})).Render(template, nil)
		if err == nil || err.Error() != "{value.id} cannot be read, since the value is not JSON" {
			t.Errorf("%.20s: got %v", value, err)
		}
	}
}
