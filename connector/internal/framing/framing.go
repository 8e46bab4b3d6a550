// Package framing joins a batch's items into one body. It refuses an item that the target could read as two items, or
// as the end of the batch.
package framing

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"reseek/config"
	"reseek/connector/internal/jsonbytes"
)

// The reasons why a value cannot be an item. They quote nothing of the value.
var (
	ErrNotJSON   = errors.New("the value is empty, or not JSON in UTF-8, so a batch cannot hold it; http.batch.envelope or format: lines would")
	ErrEmpty     = errors.New("the value is null or blank, which a batch of lines cannot hold; leave such records out with on_null or mapping.filter")
	ErrSeparator = errors.New("the value holds the batch's separator or a line break, and would be read as several items; map it, or set http.batch.envelope")
	ErrSuffix    = errors.New("the value holds http.batch.suffix, and could end the batch early; for JSON values use format: json_array")
)

// Frame is the text around and between a batch's items.
type Frame struct {
	Prefix, Separator, Suffix []byte

	JSON       bool // every item is a JSON value
	safe       bool // no item can be misread: the target parses JSON, or reads it line by line
	breaksLine bool // the separator has a line break
	manyLines  bool // see TakesManyLines
}

// New returns the frame that the settings describe.
func New(b *config.Batch) *Frame {
	prefix, separator, suffix := "[", ",", "]"
	byLine := b.Format == config.NDJSON || b.Format == config.Lines
	if byLine {
		prefix, separator, suffix = "", "\n", "\n"
	}
	if b.Prefix+b.Separator+b.Suffix != "" {
		prefix, separator, suffix = b.Prefix, cmp.Or(b.Separator, separator), b.Suffix
	}
	f := &Frame{Prefix: []byte(prefix), Separator: []byte(separator), Suffix: []byte(suffix), JSON: b.Format != config.Lines || b.Envelope}
	parsed := f.JSON && strings.TrimSpace(separator) == ","
	f.safe = parsed || f.JSON && strings.Trim(separator, "\r\n") == ""
	f.breaksLine = strings.ContainsAny(separator, "\r\n")
	f.manyLines = b.On() && byLine && !parsed && !b.Envelope
	return f
}

// TakesManyLines reports whether a mapping may give several lines for one record.
func (f *Frame) TakesManyLines() bool { return f.manyLines }

// AppendValue appends a record's value as one item.
func (f *Frame) AppendValue(to, value []byte) ([]byte, error) {
	start := len(to)
	switch {
	case !f.JSON:
		to = append(to, bytes.TrimSuffix(jsonbytes.TrimBOM(value), f.Separator)...) // many producers end a line themselves
	case value == nil:
		to = append(to, "null"...)
	case jsonbytes.Valid(jsonbytes.TrimBOM(value)):
		to = f.AppendJSON(to, jsonbytes.TrimBOM(value))
	default:
		return nil, ErrNotJSON
	}
	return to, f.Check(to[start:])
}

// AppendLines appends a mapped value that may be several lines. The mapping has checked that no separator in it comes
// from the record.
func (f *Frame) AppendLines(to, value []byte) ([]byte, error) {
	whole, err := f.AppendValue(to, value)
	if err == nil || value == nil {
		return whole, err
	}
	for line := range bytes.SplitSeq(bytes.TrimSuffix(value, f.Separator), f.Separator) {
		to, err = f.AppendValue(to, line)
		if err != nil {
			return nil, err
		}
		to = append(to, f.Separator...)
	}
	return to[:len(to)-len(f.Separator)], nil
}

// AppendJSON appends valid JSON, on one line if lines matter.
func (f *Frame) AppendJSON(to, valid []byte) []byte {
	if f.breaksLine {
		return jsonbytes.AppendLine(to, valid)
	}
	return append(to, valid...)
}

// Check says why a target could take an item for something other than one item, or returns nil.
func (f *Frame) Check(item []byte) error {
	closing := bytes.TrimSpace(f.Suffix)
	switch {
	case f.safe:
		return nil
	case len(bytes.TrimSpace(item)) == 0:
		return ErrEmpty
	case f.breaksLine && hasLineBreak(item), f.splits(item):
		return ErrSeparator
	case !f.JSON && len(closing) > 0 && bytes.Contains(item, closing):
		return ErrSuffix
	}
	return nil
}

// splits reports whether a separator begins within item.
func (f *Frame) splits(item []byte) bool {
	return f.RunsIntoSeparator(item) || bytes.Contains(item, f.Separator)
}

// RunsIntoSeparator reports whether the end of item, with the separator after it, makes a separator that begins too early.
// With the separator "||", the item "a|" would be read as "a".
func (f *Frame) RunsIntoSeparator(item []byte) bool {
	for n := 1; n < len(f.Separator); n++ {
		if bytes.HasSuffix(item, f.Separator[:n]) && bytes.HasPrefix(f.Separator, f.Separator[n:]) {
			return true
		}
	}
	return false
}

// hasLineBreak allows a carriage return at the very end, since the separator after it makes an ordinary CRLF.
func hasLineBreak(item []byte) bool {
	return bytes.IndexByte(item, '\n') >= 0 || bytes.IndexByte(item[:len(item)-1], '\r') >= 0
}
