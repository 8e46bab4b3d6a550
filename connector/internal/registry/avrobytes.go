package registry

import (
	"encoding/binary"
	"encoding/json"
	"strings"

	"github.com/twmb/avro"
)

// bytesLength says whether a payload starts with its length, when the whole schema is "bytes". Avro's specification has
// the length, and Apicurio's serializers write it. Confluent's leave it out, whatever the logical type.
type bytesLength uint8

const (
	lengthAbsent bytesLength = iota
	lengthUnlikely
	lengthUnknown
	lengthPresent
)

// decodeTopLevelBytes reads a value that may have no length. If the framing does not tell, it reads a decimal both
// ways, and takes the reading that is valid.
func decodeTopLevelBytes(f framed, root *avro.SchemaNode) ([]byte, error) {
	if !root.OkLogicalType() {
		return marshal(f.payload)
	}
	bare, bareErr := formatLogical(f.payload, root)
	content, hasLength := cutLength(f.payload)
	if f.bytesLength != lengthAbsent && hasLength {
		sized, err := formatLogical(content, root)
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
