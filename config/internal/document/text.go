package document

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const notText = "is not UTF-8 text, nor UTF-16 with a byte order mark; save the file as UTF-8"

// Decode returns data as UTF-8 with LF line ends. A byte order mark chooses between UTF-8 and UTF-16, and is removed.
// Data with no mark must be UTF-8, or the error wraps [encoding.ErrInvalidUTF8].
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	text = bytes.TrimLeft(text, "\ufeff") // some tools add a mark to a file that already has one
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	if err != nil { // text ends where the bad byte is
		return nil, &Error{Line: findLineEnds(text).line(len(text)), Reason: notText, cause: err}
	}
	// The library reports no error for damage after a mark: it gives U+FFFD, which would silently change a secret.
	// Nor does it for UTF-16 with no mark, which reads as UTF-8 that is full of zero bytes.
	forbidden := "\x00\ufffd"
	if utf8.Valid(data) {
		forbidden = "\x00" // any U+FFFD was typed
	}
	if offset := bytes.IndexAny(text, forbidden); offset >= 0 {
		return nil, &Error{Line: findLineEnds(text).line(offset), Reason: notText}
	}
	return text, nil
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
