package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 4 << 20

// readText returns the input as UTF-8, with no byte order mark and with LF line ends.
func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("is larger than %d MiB; give the config of one connector", maxBytes>>20)
	}
	unmarked := encoding.Nop
	switch bytes.IndexByte(data, 0) {
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	default:
		if !utf8.Valid(data) {
			unmarked = charmap.ISO8859_1 // as Java writes .properties
		}
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), data)
	if err != nil || bytes.ContainsAny(data, "\x00\ufffd") {
		return "", errors.New("is not text, or is damaged; save it as UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(data), "\ufeff")), nil
}

// javaOnly finds what Java reads and the library does not: a line continued within its key, and an escaped
// surrogate pair. It also matches comments and escaped backslashes, so that neither is taken for those.
var javaOnly = regexp.MustCompile(`(?m)^[ \t\f]*[#!].*|\\\\|\\\n[ \t\f]*|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

func parseProperties(text string) (map[string]string, error) {
	text = javaOnly.ReplaceAllStringFunc(text+"\n", func(match string) string {
		switch {
		case strings.HasPrefix(match, "\\\n"):
			return ""
		case strings.HasPrefix(match, `\u`):
			high, _ := strconv.ParseInt(match[2:6], 16, 32)
			low, _ := strconv.ParseInt(match[8:], 16, 32)
			return string(utf16.DecodeRune(rune(high), rune(low)))
		}
		return match
	})
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(text))
	if err != nil { // its text can quote a value
		return nil, errors.New(`is not JSON or YAML, nor valid as .properties; look for a line with no key, or a \u without four hex digits`)
	}
	return parsed.Map(), nil
}
