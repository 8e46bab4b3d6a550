// Package jsonbytes checks and copies JSON without decoding it.
package jsonbytes

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"unicode/utf8"

	fast "github.com/segmentio/encoding/json"
	"github.com/tidwall/pretty"
)

// maxDepth is encoding/json's limit on nesting.
const maxDepth = 10_000

// Valid reports whether raw is one JSON value in UTF-8, nested at most 10,000 deep.
func Valid(raw []byte) bool {
	// fast.Valid is several times faster than json.Valid, but it recurses without a limit, and a stack overflow ends
	// the process. So it gets only text with too few brackets to be that deep.
	if len(raw) > maxDepth && bytes.Count(raw, []byte("["))+bytes.Count(raw, []byte("{")) > maxDepth {
		return json.Valid(raw) && utf8.Valid(raw)
	}
	return fast.Valid(raw) && utf8.Valid(raw)
}

// TrimBOM removes the byte order mark that some producers write, and that JSON forbids.
func TrimBOM(raw []byte) []byte { return bytes.TrimPrefix(raw, []byte("\uFEFF")) }

// AppendCompact appends valid JSON without the space between its tokens.
func AppendCompact(to, valid []byte) []byte {
	start := len(to)
	to = append(to, valid...)
	return to[:start+len(pretty.UglyInPlace(to[start:]))]
}

// AppendLine appends valid JSON, compacted if it has a line break.
func AppendLine(to, valid []byte) []byte {
	if bytes.IndexByte(valid, '\n') >= 0 || bytes.IndexByte(valid, '\r') >= 0 {
		return AppendCompact(to, valid)
	}
	return append(to, valid...)
}

// AppendString appends text, which is UTF-8, as a JSON string.
func AppendString(to []byte, text string) []byte { return fast.AppendEscape(to, text, 0) }

// AppendBase64 appends raw as a JSON string in standard base64.
func AppendBase64(to, raw []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(to, '"'), raw), '"')
}
