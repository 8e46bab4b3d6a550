package registry

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/twmb/avro"
)

var logicalTypes = []string{
	"decimal", "big-decimal", "uuid", "duration", "date", "time-millis", "time-micros", "timestamp-millis", "timestamp-micros",
	"timestamp-nanos", "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos",
}

// formatLogical returns the JSON form of a value of one of Avro's logical types. It returns other values as they are.
func formatLogical(value any, node *avro.SchemaNode) (any, error) {
	switch v := value.(type) {
	case int32:
		return formatTime(int64(v), node.LogicalType), nil
	case int64:
		return formatTime(v, node.LogicalType), nil
	case []byte:
		switch node.LogicalType {
		case "decimal":
			return formatDecimal(v, int64(node.Scale))
		case "big-decimal":
			return formatBigDecimal(v)
		case "uuid":
			return uuidText(v), nil
		case "duration":
			d := avro.DurationFromBytes(v)
			return fmt.Sprintf("P%dM%dDT%d.%03dS", d.Months, d.Days, d.Milliseconds/1000, d.Milliseconds%1000), nil
		}
	}
	return value, nil
}

// formatTime writes a time in ISO 8601, with all the digits of its unit so that the texts sort. A time that ISO 8601
// cannot express, such as Long.MAX_VALUE for "never", stays a number.
func formatTime(n int64, logicalType string) any {
	const (
		secondsPerDay           = 24 * 60 * 60
		firstSecond, lastSecond = -62_167_219_200, 253_402_300_799 // of the years 0 to 9999
	)
	kind, unit, _ := strings.Cut(strings.TrimPrefix(logicalType, "local-"), "-")
	var t time.Time
	var fraction string
	switch unit {
	case "millis":
		t, fraction = time.UnixMilli(n), ".000"
	case "micros":
		t, fraction = time.UnixMicro(n), ".000000"
	case "nanos":
		t, fraction = time.Unix(0, n), ".000000000"
	default:
		t = time.Unix(n*secondsPerDay, 0)
	}
	t = t.UTC()
	switch {
	case t.Unix() < firstSecond || t.Unix() > lastSecond:
	case kind == "date":
		return t.Format(time.DateOnly)
	case kind == "time" && n >= 0 && t.Unix() < secondsPerDay:
		return t.Format(time.TimeOnly + fraction)
	case kind == "timestamp" && strings.HasPrefix(logicalType, "local-"):
		return t.Format("2006-01-02T15:04:05" + fraction)
	case kind == "timestamp":
		return t.Format("2006-01-02T15:04:05" + fraction + "Z")
	}
	return n
}

// formatDecimal writes a big-endian two's complement integer, divided by 10 to the power of scale.
func formatDecimal(unscaled []byte, scale int64) (json.Number, error) {
	const maxBytes, maxPlainScale = 4 << 10, 100 // finding the digits takes more than linear time
	if len(unscaled) > maxBytes {
		return "", fmt.Errorf("a decimal has more than %d bytes", maxBytes)
	}
	n := new(big.Int).SetBytes(unscaled)
	sign := ""
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		sign = "-"
		n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))), n)
	}
	digits := n.String()
	switch {
	case scale < 0 || scale > maxPlainScale:
		digits = fmt.Sprint(digits, "e", -scale)
	case scale > 0:
		digits = strings.Repeat("0", max(int(scale)+1-len(digits), 0)) + digits
		point := len(digits) - int(scale)
		digits = digits[:point] + "." + digits[point:]
	}
	return json.Number(sign + digits), nil
}

// formatBigDecimal reads bytes that hold the unscaled value and then the scale, each in Avro's encoding.
func formatBigDecimal(b []byte) (json.Number, error) {
	length, n := binary.Varint(b)
	if n > 0 && length >= 0 && length < int64(len(b)-n) {
		unscaled, rest := b[n:n+int(length)], b[n+int(length):]
		if scale, n := binary.Varint(rest); n == len(rest) && scale == int64(int32(scale)) {
			return formatDecimal(unscaled, scale)
		}
	}
	return "", errors.New("a big-decimal is malformed")
}
