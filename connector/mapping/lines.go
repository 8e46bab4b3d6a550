package mapping

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"reseek/connector/internal/jq"
	"reseek/connector/internal/jsonbytes"
)

const maxLines = 10_000 // outputs for one record

// mapToLines joins the outputs of mapping.value with the batch's separator. An output may hold separators
// too, as long as they are the expression's own: one from the record would let it pose as two.
func (e *expressions) mapToLines(ctx context.Context, in input) ([]byte, error) {
	value, inner, err := e.joinOutputs(ctx, in)
	if err != nil || inner == 0 {
		return value, err
	}
	// Whose they are shows when the record's are taken away.
	scrub := scrubber{separator: string(e.lines.Separator)}
	plain := input{document: jq.Document{Value: scrub.value(in.document.Value), Size: in.document.Size}}
	for _, variable := range in.variables {
		plain.variables = append(plain.variables, scrub.value(variable))
	}
	if !scrub.found {
		return value, nil
	}
	_, own, err := e.joinOutputs(ctx, plain)
	if err != nil {
		return nil, err
	}
	if own != inner {
		return nil, e.value.invalid("put a separator from the record into a line, which would be read as two; escape it with tojson, or replace it with gsub")
	}
	return value, nil
}

// joinOutputs also returns how many separators lie within the outputs, apart from one at the very end of each.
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
		joined = append(joined, line...)
		inner += bytes.Count(line, e.lines.Separator)
		if int64(len(joined)) > e.settings.MaxBytes {
			return nil, 0, e.tooLarge(e.value)
		}
	}
	return joined, inner, nil
}

// scrubber copies values with a letter in the place of each separator.
type scrubber struct {
	separator string
	found     bool
}

func (s *scrubber) text(text string) string {
	s.found = s.found || strings.Contains(text, s.separator)
	return strings.ReplaceAll(text, s.separator, "x")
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
