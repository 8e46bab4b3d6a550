package registry

import (
	"encoding/binary"
	"encoding/json"
	"strings"

	"github.com/twmb/avro"
)

// bytesLength is what a record's framing tells of a value whose whole schema is bytes. Avro puts a length
// before it, as Apicurio's serializers do. Confluent's leave that out, whatever the logical type.
type bytesLength uint8

const (
	lengthAbsent bytesLength = iota
	lengthUnlikely
	lengthUnknown
	lengthPresent
)

// decodeTopLevelBytes reads a value that may have no length. Where the framing leaves a doubt, a decimal's bytes can settle it.
func decodeTopLevelBytes(f framed, root *avro.SchemaNode) ([]byte, error) {
	if !root.OkLogicalType() {
		return marshal(f.payload)
	}
	bare, bareErr := logical(f.payload, root)
	content, hasLength := cutLength(f.payload)
	if f.bytesLength != lengthAbsent && hasLength {
		sized, err := logical(content, root)
		switch {
		case err != nil, len(content) == 0 && bareErr == nil: // a lone zero byte is 0 either way
		case bareErr != nil, exceedsPrecision(bare, root):
			return marshal(sized)
		case f.bytesLength == lengthUnknown:
			return nil, &Error{Cause: "the decimal is one number from Confluent's serializers and another from Apicurio's; " +
				"set schema_registry.wire_format to confluent, or to the kind of ID that Apicurio's write"}
		}
	}
	if bareErr != nil {
		return nil, bareErr
	}
	return marshal(bare)
}

// cutLength reports whether payload starts with the length of the rest, and returns that rest.
func cutLength(payload []byte) (content []byte, ok bool) {
	length, n := binary.Varint(payload)
	if n <= 0 || length != int64(len(payload)-n) {
		return nil, false
	}
	return payload[n:], true
}

func exceedsPrecision(value any, node *avro.SchemaNode) bool {
	number, ok := value.(json.Number)
	if !ok || node.LogicalType != "decimal" {
		return false
	}
	mantissa, _, _ := strings.Cut(string(number), "e")
	digits := strings.TrimLeft(strings.Replace(mantissa, ".", "", 1), "-0")
	return len(digits) > node.Precision
}
