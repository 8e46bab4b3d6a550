package mapping

import (
	"strings"
	"testing"
	"time"

	"reseek/config"
)

// linesMapper gives text for a batch of lines with the given separator.
func linesMapper(t *testing.T, separator, expression string) *Mapper {
	t.Helper()
	m, err := New(&config.Connector{
		Mapping: config.Mapping{Value: expression, TextOutput: true, Timeout: time.Minute, MaxBytes: 1024},
		HTTP:    config.HTTP{Batch: config.Batch{MaxRecords: 9, Format: config.Lines, Separator: separator}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func TestWhoseSeparatorsALineMayHold(t *testing.T) {
	const (
		fromRecord = "invalid: mapping.value put a separator from the record"
		cannotTell = "invalid: mapping.value put a separator into a line, and it may be the record's"
	)
	for _, tc := range []struct{ name, separator, expression, value, want string }{
		{"the expression's own", "\n", `"\(.a)\n\(.b)"`, `{"a":"1","b":"2","unused":"x\ny"}`, "k 1\n2"},
		{"the record's", "\n", `"\(.a)\n\(.b)"`, `{"a":"1\n3","b":"2"}`, fromRecord},
		{"a record that is selected for its separator is not filtered", "\n", `select(.a | contains("\n")) | .a`, `{"a":"1\n2"}`, cannotTell},
		{"nor does it fail with an error that it did not cause", "\n", `"h\n\(.a | fromjson)"`, `{"a":"[1,\n2]"}`, cannotTell},
		{"one made of two fields", "||", `"\(.a)\(.b)"`, `{"a":"1|","b":"|2"}`, fromRecord},
		{"one made of a field and the expression", "||", `"\(.a)|\(.b)"`, `{"a":"1|","b":"2"}`, fromRecord},
		{"one made of three fields", "<->", `"\(.a)\(.b)\(.c)"`, `{"a":"1<","b":"-","c":">2"}`, fromRecord},
		{"a part of one that completes none", "||", `"\(.a) ||\(.b)"`, `{"a":"1|","b":"2|3"}`, "k 1| ||2|3"},
		{"one that is a letter", "x", `.a`, `{"a":"1x2"}`, fromRecord},
		{"an output that runs into the next separator", "||", `.a, .b`, `{"a":"1|","b":"2"}`, "invalid: mapping.value gave a line that ends in a part of the separator"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := deliverAndDescribe(t.Context(), t, linesMapper(t, tc.separator, tc.expression), delivery(1, "k", tc.value))
			isRefusal := strings.HasPrefix(tc.want, "invalid") && strings.HasPrefix(got, tc.want)
			if got != tc.want && !isRefusal {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
