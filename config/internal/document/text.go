package document

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// toUTF8 returns data as UTF-8 with no byte order mark and with LF line ends.
func toUTF8(data []byte) ([]byte, error) {
	if order, ok := utf16Order(data); ok {
		decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
		if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
			return nil, &Error{Reason: "is damaged UTF-16 text; save it as UTF-8"}
		}
		data = decoded
	}
	data = bytes.TrimLeft(data, "\ufeff")
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))

	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &Error{Line: number, Reason: "is not UTF-8 or UTF-16 text; save the file as UTF-8"}
		}
	}
	return data, nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero half of a first character that is ASCII.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0:
		return unicode.BigEndian, true
	}
	return unicode.BigEndian, false
}

// lineEnds holds the offset of every line feed in a text.
type lineEnds []int

func findLineEnds(data []byte) lineEnds {
	var ends lineEnds
	for offset, b := range data {
		if b == '\n' {
			ends = append(ends, offset)
		}
	}
	return ends
}

// line returns the number of the line that holds offset.
func (ends lineEnds) line(offset int) int {
	before, _ := slices.BinarySearch(ends, offset)
	return before + 1
}
