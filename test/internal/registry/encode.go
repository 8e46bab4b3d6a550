package registry

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Frame puts the wire format's header before a payload.
func Frame(id int, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), payload...)
}

// Avro frames values in Avro's binary encoding, using none of the code that reseek decodes with.
// A record is its fields in order. A union's branch, an enum's symbol, and the count
// before an array's items and the 0 after them are each an int. A null is left out.
func Avro(id int, values ...any) []byte {
	var b []byte
	for _, value := range values {
		switch v := value.(type) {
		case int:
			b = binary.AppendVarint(b, int64(v))
		case int64:
			b = binary.AppendVarint(b, v)
		case bool:
			var flag byte
			if v {
				flag = 1
			}
			b = append(b, flag)
		case float64:
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
		case string:
			b = append(binary.AppendVarint(b, int64(len(v))), v...)
		case []byte:
			b = append(binary.AppendVarint(b, int64(len(v))), v...)
		default:
			panic(fmt.Sprintf("no Avro encoding for a %T", value))
		}
	}
	return Frame(id, b)
}
