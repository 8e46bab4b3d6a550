package httpsink

import (
	"strings"
	"testing"

	"reseek/config"
	"reseek/connector/mapping"
	"reseek/connector/sink"
)

func TestFrames(t *testing.T) {
	for _, tc := range []struct {
		name, batch string
		values      []string
		body, want  string
	}{
		{"line protocol", "format: lines", []string{"cpu,host=a v=1 1", "cpu,host=b v=2 2\n", "\uFEFFc\r\n"},
			"cpu,host=a v=1 1\ncpu,host=b v=2 2\nc\r\n", "delivered/3 delivered/3 delivered/3"},
		{"a line that is two", "format: lines", []string{"a\nb", "c", "d\re", "", " ", "<null>", "f\n\n"},
			"c\n", "invalid delivered/1 invalid invalid invalid invalid invalid"},
		{"an object around the array", `prefix: '{"items":[', suffix: ']}'`, []string{`{"a":"]},"}`, "1,2", "3"},
			`{"items":[{"a":"]},"},3]}`, "delivered/2 invalid delivered/2"},
		{"a separator that can overlap", "format: lines, separator: '||'", []string{"a|", "b||c", "|d", "e\nf"},
			"|d||e\nf", "invalid invalid delivered/2 delivered/2"},
		{"JSON with a separator in a string", "format: ndjson, separator: '~'", []string{`"a~b"`, "1", "2"}, "1~2", "invalid delivered/2 delivered/2"},
		{"a value that would end the frame", `format: lines, prefix: "<a>\n", suffix: "\n</a>\n"`, []string{"<b/>", "</a>", "<c/>"},
			"<a>\n<b/>\n<c/>\n</a>\n", "delivered/2 invalid delivered/2"},
		{"escapes as a variable has them", `format: lines, separator: '\r\n', suffix: '\r\n'`, []string{"a", "b\nc", "d"},
			"a\r\nd\r\n", "delivered/2 invalid delivered/2"},
		{"a space", `format: lines, separator: " "`, []string{"a", "b c", "d"}, "a d", "delivered/2 invalid delivered/2"},
		{"empty settings leave the format's", `format: lines, prefix: ""`, []string{"a"}, "a\n", "delivered/1"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			target := newRecorder(t)
			s := newSink(t, configured(t, target.URL, "batch: {max_records: 9, "+tc.batch+"}"))
			if got := spellOutcomes(s.Deliver(t.Context(), deliveriesOf(tc.values...))); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
			if got := target.take(); len(got) != 1 || got[0].Body != tc.body {
				t.Errorf("got %+v, want the body %q", got, tc.body)
			}
		})
	}
}

func mappedSink(t *testing.T, settings *config.Connector, expression string, asText bool) sink.Sink {
	t.Helper()
	settings.Mapping.Value, settings.Mapping.TextOutput = expression, asText
	mapper, err := mapping.New(settings)
	if err != nil {
		t.Fatal(err)
	}
	return mapper.Before(newSink(t, settings))
}

func TestOnlyAMappingGivesARecordSeveralLines(t *testing.T) {
	const plain, forged = `{"id":1,"s":"a"}`, `{"id":2,"s":"b\nc"}`
	const bulk = `{"index":{"_id":1}}` + "\n" + plain + "\n" + `{"index":{"_id":2}}` + "\n" + forged + "\n"
	for _, tc := range []struct {
		name, format, expression string
		asText                   bool
		body, want               string
	}{
		{"several outputs", "ndjson", `{index: {_id: .id}}, .`, false, bulk, "delivered/2 delivered/2"},
		{"a line break in the expression", "lines", `"\({index: {_id: .id}} | tojson)\n\(tojson)\n"`, true, bulk, "delivered/2 delivered/2"},
		{"the same as NDJSON", "ndjson", `[{index: {_id: .id}}, .] | map(tojson) | join("\n")`, true, bulk, "delivered/2 delivered/2"},
		{"a line break from the record", "lines", `"m s=\(.s)"`, true, "m s=a\n", "delivered/1 invalid"},
		{"one from each", "lines", `"\(.id)\n\(.s)"`, true, "1\na\n", "delivered/1 invalid"},
		{"the record's, split on purpose", "lines", `.s | split("\n")[]`, true, "a\nb\nc\n", "delivered/2 delivered/2"},
		{"one JSON value on several lines", "ndjson", `"[\(.s | gsub("[a-c]"; " ")) \(.id)]"`, true, "[  1]\n[2]\n", "delivered/2 delivered/2"},
		{"a line that is not JSON", "ndjson", `.id, if .id == 1 then 0 else "x" end`, true, "1\n0\n", "delivered/1 invalid"},
		{"an array has one item for a record", "json_array", `range(.id)`, false, "[0]", "delivered/1 invalid"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			target := newRecorder(t)
			s := mappedSink(t, configured(t, target.URL, "batch: {max_records: 9, format: "+tc.format+"}"), tc.expression, tc.asText)
			if got := spellOutcomes(s.Deliver(t.Context(), deliveriesOf(plain, forged))); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
			if got := target.take(); len(got) != 1 || got[0].Body != tc.body {
				t.Errorf("got %+v, want the body %q", got, tc.body)
			}
		})
	}
}

// inOrder returns deliveries such as "a1", which has the order key a. "a!" has a null value.
func inOrder(names string) []sink.Delivery {
	var batch []sink.Delivery
	for name := range strings.FieldsSeq(names) {
		value := name[1:]
		if value == "!" {
			value = "<null>"
		}
		d := deliveriesOf(value)[0]
		d.OrderKey, d.Record.Key = int(name[0]), []byte(name[:1])
		batch = append(batch, d)
	}
	return batch
}

func TestARecordDoesNotOvertakeItsKeyWithinABatch(t *testing.T) {
	for _, tc := range []struct{ name, path, expression, batch, requests, want string }{
		{"after one that cannot be framed", "/", "", "a1 ax b2 a3", "POST / [1,2]", "delivered/2 invalid delivered/2 not_sent"},
		{"after one that cannot be mapped", "/", "10 / .", "a1 a0 b2 a5", "POST / [10,5]", "delivered/2 invalid delivered/2 not_sent"},
		{"after one that is filtered", "/", "select(. > 0)", "a1 a0 a3", "POST / [1,3]", "delivered/2 filtered delivered/2"},
		{"after one for another URL", "/{jq: . % 2}", "", "a1 a3 a4 a5 b6", "POST /0 [6]|POST /1 [1,3]", "delivered/2 delivered/2 not_sent not_sent delivered/1"},
		{"around a delete", "/", "", "a1 a! a3 b! b!", "DELETE / |POST / [1]", "delivered/1 not_sent not_sent delivered not_sent"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			target := newRecorder(t)
			settings := configured(t, target.URL+tc.path, "batch: {max_records: 9, in_order: true}")
			settings.OnNull = config.NullDelete
			if got := spellOutcomes(mappedSink(t, settings, tc.expression, false).Deliver(t.Context(), inOrder(tc.batch))); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
			if got := strings.Join(lines(target.take()), "|"); got != tc.requests {
				t.Errorf("sent %s, want %s", got, tc.requests)
			}
		})
	}
}
