package registry

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
)

var shop = []sr.Schema{
	{Type: sr.TypeProtobuf, References: []sr.SchemaReference{reference("shop/customer.proto", 2)}, Schema: `
		syntax = "proto3";
		package shop;
		import "shop/customer.proto";
		import "google/protobuf/any.proto";
		import "google/protobuf/timestamp.proto";
		import "google/type/date.proto";
		import "confluent/meta.proto";
		import "confluent/type/decimal.proto";
		message Order {
			int64 order_id = 1;
			bool paid = 2;
			Customer by = 3;
			google.protobuf.Timestamp at = 4;
			google.type.Date due = 5;
		}
		message Outer {
			map<string, int32> counts = 1;
			message Inner { double ratio = 1; bytes raw = 2; }
		}
		message Price {
			confluent.type.Decimal net = 1 [(confluent.field_meta) = { params: [{ key: "scale", value: "2" }], tags: ["PII"] }];
			repeated confluent.type.Decimal taxes = 2;
			map<int32, confluent.type.Decimal> tiers = 3;
		}
		message FromDescriptor {
			repeated .shop.FromDescriptor.TagsEntry tags = 1;
			message TagsEntry { option map_entry = true; string key = 1; string value = 2; }
			message After { int32 n = 1; }
		}
		message Tree { repeated Tree children = 1; google.protobuf.Any extra = 2; }`},
	{Type: sr.TypeProtobuf, References: []sr.SchemaReference{reference("tier.proto", 3)},
		Schema: `syntax = "proto3"; package shop; import "tier.proto"; message Customer { Tier tier = 1; }`},
	{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; package shop; enum Tier { NONE = 0; GOLD = 1; }`},
	{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; import "/etc/passwd"; message M {}`},
	{Type: sr.TypeProtobuf, Schema: `syntax = "proto2"; message M { required int32 n = 1; optional string s = 2; }`},
}

// field is a length-delimited field with a number below 16.
func field(number byte, content string) string {
	return string(binary.AppendUvarint([]byte{number<<3 | 2}, uint64(len(content)))) + content
}

func indexes(path ...int64) string {
	text := long(int64(len(path)))
	for _, i := range path {
		text += long(i)
	}
	return text
}

func TestProtobufSchemasThatOnlyARegistryAccepts(t *testing.T) {
	proto := func(text string, references ...sr.SchemaReference) sr.Schema {
		return sr.Schema{Type: sr.TypeProtobuf, Schema: text, References: references}
	}
	const proto3 = `syntax = "proto3"; `
	pair := proto(proto3 + `package p; message A { int32 a = 1; } message B { map<string, int32> m = 1; message C { int32 c = 1; } }`)
	for name, tc := range map[string]struct {
		schema      sr.Schema
		bytes, want string
	}{
		"options with no import": {proto(proto3 + `option (x.file) = 1; option unheard_of = true;
			message M { option (confluent.message_meta) = { doc: "d" };
				int32 n = 1 [(confluent.field_meta) = { params: [{ key: "connect.type", value: "int8" }] }, json_name = "N", (validate.rules).int32.gt = 0];
				oneof o { option (x.one) = true; E e = 2; }
				enum E { option allow_alias = true; A = 0 [(x.value) = "a"]; B = 0; } }
			service S { rpc Get (M) returns (M) { option (google.api.http) = { get: "/m" }; } }`), "\x00\x08\x01\x10\x00", `{"n":1,"e":"A"}`},
		"an edition's features": {proto(`edition = "2023"; option features.field_presence = IMPLICIT; option features.(pb.java).legacy_closed_enum = true;
			message M { int32 n = 1; }`), "\x00", `{"n":0}`},
		"only a public import":      {proto(proto3+`import public "pair";`, reference("pair", 2)), indexes(1, 0) + "\x08\x01", `{"c":1}`},
		"only Google's, passed on":  {proto(proto3 + `import public "google/protobuf/timestamp.proto";`), "\x00", `"1970-01-01T00:00:00Z"`},
		"an import that is its own": {proto(proto3+`import "pair";`, reference("pair", 2)), "\x00", "invalid: no message at"},
		"Confluent's other files": {proto(proto3 + `import "confluent/types/decimal.proto"; import "confluent/type/variant.proto";
			message M { confluent.type.Decimal d = 1; confluent.type.Variant v = 2; }`), "\x00" + field(1, field(1, "\x07")), `{"d":7}`},
		"neither text nor a descriptor": {proto("AAAA"), "\x00", "invalid: syntax error"},
	} {
		expect(t, name, outcome(t, decoderOf(t, tc.schema, pair), frame(1, tc.bytes)), tc.want)
	}
}

func TestProtobuf(t *testing.T) {
	pack := func(name, content string) string { return field(1, "type.googleapis.com/"+name) + field(2, content) }
	var deepTree, deepAny string
	for range 500 {
		deepTree, deepAny = field(1, deepTree), pack("google.protobuf.Any", deepAny)
	}
	cents := field(1, "\x30\x39") + "\x18\x02"
	d := decoderOf(t, shop...)
	for name, tc := range map[string]struct {
		id          int
		bytes, want string
	}{
		"the first message, by the short form": {1, "\x00\x08\xff\xff\xff\xff\xff\xff\xff\xff\x7f" + field(3, "\x08\x01") + field(4, "\x08\x3c") + field(5, "\x10\x03"),
			`{"order_id":"9223372036854775807","paid":false,"by":{"tier":"GOLD"},"at":"1970-01-01T00:01:00Z","due":{"year":0,"month":3,"day":0}}`},
		"defaults and an unknown field": {1, indexes(0) + "\x78\x01", `{"order_id":"0","paid":false}`},
		"a map":                         {1, indexes(1) + field(1, field(1, "a")+"\x10\x02"), `{"counts":{"a":2}}`},
		"nested, after a map":           {1, indexes(1, 0) + "\x09\x00\x00\x00\x00\x00\x00\xf8\x7f" + field(2, "\xff"), `{"ratio":"NaN","raw":"/w=="}`},
		"decimals": {1, indexes(2) + field(1, cents) + field(2, cents) + field(3, "\x08\x07"+field(2, cents)),
			`{"net":123.45,"taxes":[123.45],"tiers":{"7":123.45}}`},
		"a spelled-out map":  {1, indexes(3) + field(1, field(1, "k")+field(2, "v")), `{"tags":{"k":"v"}}`},
		"nested, after that": {1, indexes(3, 1) + "\x08\x01", `{"n":1}`},
		"an Any": {1, indexes(4) + field(2, pack("shop.Customer", "\x08\x01")),
			`{"children":[],"extra":{"@type":"type.googleapis.com/shop.Customer","tier":"GOLD"}}`},
		"proto2": {5, "\x00\x08\x01", `{"n":1}`},

		"an unknown Any":      {1, indexes(4) + field(2, pack("other.Thing", "")), "invalid: neither defines nor imports"},
		"no indexes":          {1, "", "invalid: indexes are malformed"},
		"too many indexes":    {1, long(1 << 40), "invalid: indexes are malformed"},
		"no such message":     {1, indexes(9), "invalid: no message at"},
		"a negative index":    {1, indexes(-1), "invalid: no message at"},
		"a false length":      {1, "\x00\x1a\xff\xff\xff\xff\x07", "invalid: do not match"},
		"deep messages":       {1, indexes(4) + deepTree, "invalid: do not match"},
		"deep Anys":           {1, indexes(4) + field(2, deepAny), "invalid: nested more than"},
		"many messages":       {1, indexes(4) + strings.Repeat(field(1, ""), 250_000), "invalid: too large"},
		"a file as an import": {4, "\x00", "invalid: no reference named /etc/passwd"},
	} {
		expect(t, name, outcome(t, d, frame(tc.id, tc.bytes)), tc.want)
	}
}
