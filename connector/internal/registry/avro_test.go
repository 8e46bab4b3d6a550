package registry

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
)

const linkedList = `{"type":"record","name":"N","fields":[{"name":"next","type":["null","N"]}]}`

func TestAvro(t *testing.T) {
	is := func(base, logical string) string { return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, base, logical) }
	const money = `{"type":"bytes","logicalType":"decimal","precision":38,"scale":2}`
	for _, tc := range []struct{ schema, bytes, want string }{
		{`"long"`, "\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01", `9223372036854775807`},
		{`"string"`, "\x08<é>", `"<é>"`},
		{`"float"`, "\xcd\xcc\xcc\x3d", `0.1`},
		{`"float"`, "\x00\x00\xc0\x7f", `"NaN"`},
		{`"double"`, "\x00\x00\x00\x00\x00\x00\xf0\xff", `"-Infinity"`},
		{`"bytes"`, "\xff\x00", `"/wA="`},
		{`["null","bytes"]`, "\x02\x04\xff\x00", `"/wA="`},
		{`["null","bytes"]`, "\x02\x00", `""`},
		{`["null","string"]`, "\x00", `null`},
		{`{"type":"fixed","name":"F","size":2}`, "\xff\x00", `"/wA="`},
		{`{"type":"enum","name":"E","symbols":["A","B"]}`, "\x02", `"B"`},
		{`{"type":"array","items":["int","string"]}`, "\x04\x00\x06\x02\x02x\x00", `[3,"x"]`},
		{`{"type":"array","items":"int"}`, "\x03\x04\x02\x04\x00", `[1,2]`},
		{`{"type":"array","items":"int"}`, "\x00", `[]`},
		{`{"type":"map","values":"boolean"}`, "\x02\x02k\x01\x00", `{"k":true}`},
		{`{"type":"map","values":"boolean"}`, "\x00", `{}`},
		{linkedList, "\x02\x00", `{"next":{"next":null}}`},
		{`{"type":"record","name":"R","namespace":"my-db.t","fields":[{"name":"s","type":"string","default":null}]}`, "\x02x", `{"s":"x"}`},
		{`{"type":"record","name":"R","fields":[{"name":"s","type":["string","null"],"default":null}]}`, "\x02", `{"s":null}`},
		{`{"type":"record","name":"R","fields":[{"name":"flat","type":"array","items":"int"}]}`, "\x02\x02\x00", `{"flat":[1]}`},

		{money, "\x01\x8e\xe9\x0f\xf6\xc3\x73\xe0\xee\x4e\x3f\x0a\xd2", `1234567890123456789012345678.90`},
		{money, "\xfb", `-0.05`},
		{`["null",` + money + `]`, "\x02" + sized("\x00"), `0.00`},
		{`{"type":"fixed","name":"F","size":2,"logicalType":"decimal","precision":4}`, "\xff\x00", `-256`},
		{is("bytes", "big-decimal"), sized("\x7b") + long(-3), `123e3`},
		{is("int", "date"), long(-1), `"1969-12-31"`},
		{is("int", "time-millis"), long(3_723_004), `"01:02:03.004"`},
		{is("long", "time-micros"), long(1), `"00:00:00.000001"`},
		{is("int", "time-millis"), long(86_400_000), `86400000`},
		{is("long", "timestamp-millis"), long(1_700_000_000_120), `"2023-11-14T22:13:20.120Z"`},
		{is("long", "timestamp-micros"), long(-1), `"1969-12-31T23:59:59.999999Z"`},
		{is("long", "timestamp-nanos"), long(1), `"1970-01-01T00:00:00.000000001Z"`},
		{is("long", "local-timestamp-millis"), long(0), `"1970-01-01T00:00:00.000"`},
		{is("long", "timestamp-millis"), long(math.MaxInt64), `9223372036854775807`},
		{is("long", "unheard-of"), long(5), `5`},
		{is("string", "uuid"), sized("any text"), `"any text"`},
		{`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, "0123456789abcdef", `"30313233-3435-3637-3839-616263646566"`},
		{`{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`, "\x01\x00\x00\x00\x02\x00\x00\x00\xb9\x0b\x00\x00", `"P1M2DT3.001S"`},

		{`"int"`, "", "invalid: do not match schema 1"},
		{`"int"`, "\x02\x02", "invalid: 1 bytes follow"},
		{`"string"`, "\x02\xff", "invalid: not UTF-8"},
		{`"string"`, long(1 << 40), "invalid: do not match"},
		{`["null","int"]`, "\x04", "invalid: do not match"},
		{`{"type":"array","items":"null"}`, long(1 << 40), "invalid: do not match"},
		{`{"type":"array","items":{"type":"array","items":"null"}}`, long(9000) + strings.Repeat(long(4000)+"\x00", 9000) + "\x00", "invalid: too large"},
		{`{"type":"array","items":` + linkedList + `}`, long(1<<20) + strings.Repeat("\x00", 1<<20+1), "invalid: too large"},
		{linkedList, strings.Repeat("\x02", 1<<20), "invalid: do not match"},
		{money, sized(strings.Repeat("x", 1<<20)), "invalid: do not match"},
		{`[{"type":"fixed","name":"F","size":1},{"type":"array","items":{"type":"fixed","name":"F","size":2}}]`, "", "invalid: F is defined twice"},
		{`{"type":"nonsense"}`, "", "invalid: schema 1 does not compile as AVRO"},
	} {
		expect(t, fmt.Sprintf("%s of %.30q", tc.schema, tc.bytes), outcome(t, decoderOf(t, sr.Schema{Schema: tc.schema}), frame(1, tc.bytes)), tc.want)
	}
}

func TestAvroReferences(t *testing.T) {
	settings, requests := serve(t, holding(
		sr.Schema{Schema: `{"type":"record","name":"shop.Order","fields":[{"name":"by","type":"Customer"},{"name":"sum","type":["null","Money"]}]}`,
			References: []sr.SchemaReference{reference("shop.Customer", 2), reference("shop.Money", 3)}},
		sr.Schema{Schema: `{"type":"record","name":"shop.Customer","fields":[{"name":"credit","type":"Money"}]}`,
			References: []sr.SchemaReference{reference("shop.Money", 3)}},
		sr.Schema{Schema: `{"type":"fixed","name":"shop.Money","size":1,"logicalType":"decimal","precision":2,"scale":1}`},
	))
	d := open(t, settings)
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() { expect(t, "order", outcome(t, d, frame(1, "\x0f\x02\x10")), `{"by":{"credit":1.5},"sum":1.6}`) })
	}
	callers.Wait()
	if n := requests.Load(); n != 3 {
		t.Errorf("made %d requests for 3 schemas", n)
	}
}

func TestAvroReferencesMayRepeatAType(t *testing.T) {
	const money = `{"type":"record","name":"Money","namespace":"shop","fields":[{"name":"in","type":%s}]}`
	const currency = `{"type":"enum","name":"Currency","namespace":"shop","symbols":["EUR"]}`
	d := decoderOf(t,
		sr.Schema{Schema: `{"type":"array","items":` + fmt.Sprintf(money, `"Currency"`) + `}`, References: []sr.SchemaReference{reference("a", 2), reference("b", 3)}},
		sr.Schema{Schema: fmt.Sprintf(money, currency)},
		sr.Schema{Schema: currency},
	)
	expect(t, "repeated", outcome(t, d, frame(1, "\x02\x00\x00")), `[{"in":"EUR"}]`)
}
