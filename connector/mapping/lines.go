package mapping

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"reseek/connector/internal/jq"
	"reseek/connector/internal/jsonbytes"
	"reseek/connector/sink"
)

const maxLines = 10_000 // outputs for one record

// mapToLines joins the outputs of mapping.value with the batch's separator. An output may hold separators too, but only
// the expression's own. A separator that comes from the record would let the record forge a line.
func (e *expressions) mapToLines(ctx context.Context, in input) ([]byte, error) {
	value, inner, err := e.joinOutputs(ctx, in)
	if err != nil || inner == 0 {
		return value, err
	}
	if err := e.checkSeparatorsAreOwn(ctx, in, inner); err != nil {
		return nil, err
	}
	return value, nil
}

// checkSeparatorsAreOwn runs the expression again, on a copy of the record that has no separators.
// If the outputs still hold as many separators, then all of them are the expression's own.
func (e *expressions) checkSeparatorsAreOwn(ctx context.Context, in input, inner int) error {
	scrub := newScrubber(string(e.lines.Separator))
	scrubbed := input{document: jq.Document{Value: scrub.value(in.document.Value), Size: in.document.Size}}
	for _, variable := range in.variables {
		scrubbed.variables = append(scrubbed.variables, scrub.value(variable))
	}
	if !scrub.changed {
		return nil
	}
	const remedy = "escape it with tojson, or replace it with gsub"
	_, own, err := e.joinOutputs(ctx, scrubbed)
	refusal, refused := errors.AsType[*Refusal](err)
	switch {
	case refused && (refusal.Result == sink.Filtered || refusal.Result == sink.Invalid):
		// That is the copy's outcome and not the record's. Above all, the record must not be finished as filtered.
		return e.value.invalid("put a separator into a line, and it may be the record's; " + remedy)
	case err != nil:
		return err
	case own != inner:
		return e.value.invalid("put a separator from the record into a line, which would be read as two; " + remedy)
	}
	return nil
}

// joinOutputs runs mapping.value and joins its outputs. inner counts the separators within the outputs, apart from one
// at the very end of an output, which is dropped.
func (e *expressions) joinOutputs(ctx context.Context, in input) (joined []byte, inner int, err error) {
	outputs, err := e.runForMany(ctx, e.value, in, maxLines+1)
	switch {
	case err != nil:
		return nil, 0, err
	case len(outputs) == 0:
		return nil, 0, noOutput()
	case len(outputs) == 1 && outputs[0] == nil && e.settings.ValueNulls:
		return nil, 0, nil
	case len(outputs) > maxLines:
		return nil, 0, e.value.invalid(fmt.Sprintf("gave more than %d outputs", maxLines))
	}
	joined = []byte{}
	for i, output := range outputs {
		line, err := e.encodeValue(output)
		if err != nil {
			return nil, 0, err
		}
		if i > 0 {
			joined = append(joined, e.lines.Separator...)
		}
		line = bytes.TrimSuffix(line, e.lines.Separator)
		if e.lines.JSON && bytes.Contains(line, e.lines.Separator) && jsonbytes.Valid(jsonbytes.TrimBOM(line)) {
			line = e.lines.AppendJSON(nil, jsonbytes.TrimBOM(line))
		}
		if !e.lines.JSON && e.lines.RunsIntoSeparator(line) {
			return nil, 0, e.value.invalid("gave a line that ends in a part of the separator, and would be cut short there")
		}
		joined = append(joined, line...)
		inner += bytes.Count(line, e.lines.Separator)
		if int64(len(joined)) > e.settings.MaxBytes {
			return nil, 0, e.tooLarge(e.value)
		}
	}
	return joined, inner, nil
}

// scrubber copies values, with a letter in the place of each separator.
type scrubber struct {
	separator string
	letter    string // is not in the separator
	changed   bool   // some text has been replaced
}

func newScrubber(separator string) *scrubber {
	letter := 'x'
	for strings.ContainsRune(separator, letter) {
		letter++
	}
	return &scrubber{separator: separator, letter: string(letter)}
}

// text also replaces the parts of a separator that neighbouring text could complete, as "a|" and "|b" together make "||".
func (s *scrubber) text(original string) string {
	text := strings.ReplaceAll(original, s.separator, s.letter)
	if text != "" && strings.Contains(s.separator, text) {
		text = s.letter
	}
	for n := 1; n < len(s.separator); n++ {
		if rest, found := strings.CutSuffix(text, s.separator[:n]); found {
			text = rest + s.letter
		}
		if rest, found := strings.CutPrefix(text, s.separator[n:]); found {
			text = s.letter + rest
		}
	}
	s.changed = s.changed || text != original
	return text
}

func (s *scrubber) value(v jq.Value) jq.Value {
	switch v := v.(type) {
	case string:
		return s.text(v)
	case []jq.Value:
		items := make([]jq.Value, len(v))
		for i, item := range v {
			items[i] = s.value(item)
		}
		return items
	case map[string]jq.Value:
		members := make(map[string]jq.Value, len(v))
		for name, member := range v {
			members[s.text(name)] = s.value(member)
		}
		return members
	}
	return v
}
