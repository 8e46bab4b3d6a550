package dlq

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// jsonLine builds a JSON object without reflection, for the values that can be written once for every record.
// Each method appends one member, and gives the bytes that marshal would.
type jsonLine []byte

// beginLine opens an object whose first member is the format's version.
func beginLine(capacity int) jsonLine {
	return strconv.AppendInt(append(make([]byte, 0, capacity), `{"v":`...), version, 10)
}

func (l jsonLine) end() []byte { return append(l, '}') }

func (l jsonLine) name(name string) jsonLine {
	l = append(l, `,"`...)
	l = append(l, name...)
	return append(l, `":`...)
}

func (l jsonLine) openString(name string) jsonLine { return append(l.name(name), '"') }

func (l jsonLine) raw(name string, value []byte) jsonLine { return append(l.name(name), value...) }

func (l jsonLine) number(name string, n int64) jsonLine {
	return strconv.AppendInt(l.name(name), n, 10)
}

func (l jsonLine) optionalNumber(name string, n int64) jsonLine {
	if n == 0 {
		return l
	}
	return l.number(name, n)
}

func (l jsonLine) optionalFlag(name string, set bool) jsonLine {
	if !set {
		return l
	}
	return append(l.name(name), "true"...)
}

func (l jsonLine) text(name, text string) jsonLine {
	needsEscape := func(c rune) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }
	if strings.ContainsFunc(text, needsEscape) {
		return l.raw(name, marshal(text))
	}
	l = append(l.openString(name), text...)
	return append(l, '"')
}

func (l jsonLine) optionalText(name, text string) jsonLine {
	if text == "" {
		return l
	}
	return l.text(name, text)
}

func (l jsonLine) time(name string, t Time) jsonLine {
	l = t.Std().AppendFormat(l.openString(name), time.RFC3339Nano)
	return append(l, '"')
}

func (l jsonLine) optionalTime(name string, t Time) jsonLine {
	if t == 0 {
		return l
	}
	return l.time(name, t)
}

// recordID needs no escaping, since Kafka allows no such character in a topic's name.
func (l jsonLine) recordID(name string, id ID) jsonLine {
	return append(id.appendTo(l.openString(name)), '"')
}

func (l jsonLine) topicID(name string, id TopicID) jsonLine {
	l = base64.RawURLEncoding.AppendEncode(l.openString(name), id[:])
	return append(l, '"')
}

func (l jsonLine) optionalKeyHash(name string, hash uint64) jsonLine {
	if hash == 0 {
		return l
	}
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], hash)
	l = hex.AppendEncode(l.openString(name), raw[:])
	return append(l, '"')
}

// marshal writes one line of JSON without escaping <, > and &, which error pages are full of.
func marshal[T any](value T) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // every stored type can encode every value that it can hold
	}
	return bytes.TrimSuffix(line.Bytes(), []byte("\n"))
}

// keyHash is stored in hex, because many JSON readers round a 64-bit number.
type keyHash uint64

func (h keyHash) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(h)), nil }

func (h *keyHash) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*h = keyHash(n)
	return err
}

// version is the "v" of everything that is stored, apart from backlogs.
const version = 1
