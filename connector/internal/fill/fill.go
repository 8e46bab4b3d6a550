// Package fill fills templates, such as "/orders/{key}", from a record.
package fill

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"reseek/config"
	"reseek/connector/internal/jq"
	"reseek/connector/internal/jsonbytes"
	"reseek/connector/sink"
	"reseek/dlq"
)

// Invalid is [Outcome] for an error in the template of the given setting.
func Invalid(setting string, err error) sink.Outcome {
	return Outcome(fmt.Errorf("%s: %w", setting, err))
}

// Outcome is the outcome for a record that cannot be made into a request. The record is invalid, unless an expression
// was stopped for the growth of memory. Other work may have caused that, so the record is retried.
func Outcome(err error) sink.Outcome {
	if errors.Is(err, jq.ErrMemory) {
		return sink.Outcome{Result: sink.Failed, Cause: err.Error()}
	}
	return sink.Outcome{Result: sink.Invalid, Cause: err.Error()}
}

// Record is a record that templates are filled from. It parses the key and the value at most once, however many
// templates read them.
type Record struct {
	record     *dlq.Record
	key, value document
	parsed     *jq.Document // the value, once an expression has needed it
}

// From returns the record that d's templates read: the one from before any mapping.
func From(d sink.Delivery) Record {
	if d.Unmapped != nil {
		return Record{record: d.Unmapped}
	}
	return Record{record: d.Record}
}

// Render fills t. escape, unless nil, is applied to what each placeholder gives, a
// default included. An error names the placeholder and nothing of the record.
func (r *Record) Render(t config.Template, escape func(string) string) (string, error) {
	var out strings.Builder
	for _, part := range t.Parts {
		text, err := r.Text(part)
		if err != nil {
			return "", err
		}
		if part.IsPlaceholder() && t.JSON {
			if !utf8.ValidString(text) {
				return "", errors.New(part.Name() + " is not UTF-8, so JSON cannot hold it")
			}
			quoted, _ := json.Marshal(text) // a string always marshals
			text = string(quoted[1 : len(quoted)-1])
		}
		if part.IsPlaceholder() && escape != nil {
			text = escape(text)
		}
		if len(t.Parts) == 1 {
			return text, nil
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// Text returns what one part stands for, unescaped.
func (r *Record) Text(part config.TemplatePart) (string, error) {
	if part.Source == config.FromJQ {
		value, err := r.Evaluate(part)
		if err != nil {
			return "", err
		}
		return TextOf(value)
	}
	switch text, problem := r.read(part); {
	case problem == "":
		return text, nil
	case part.HasDefault:
		return part.Text, nil
	default:
		return "", errors.New(part.Name() + " " + problem)
	}
}

const missing = "is missing or null, and has no default"

func (r *Record) read(part config.TemplatePart) (text, problem string) {
	switch record := r.record; part.Source {
	case config.FromTopic:
		return record.ID.Partition.Topic, ""
	case config.FromPartition:
		return strconv.Itoa(int(record.ID.Partition.Number)), ""
	case config.FromOffset:
		return strconv.FormatInt(record.ID.Offset, 10), ""
	case config.FromTimestamp:
		return strconv.FormatInt(int64(record.Timestamp), 10), ""
	case config.FromKey:
		return r.key.field(record.Key, part)
	case config.FromValue:
		return r.value.field(record.Value, part)
	case config.FromHeader:
		// The last one counts, as in Kafka's own clients.
		for _, h := range slices.Backward(record.Headers) {
			if h.Key != part.Path[0] {
				continue
			}
			if h.Value == nil {
				break
			}
			return string(h.Value), ""
		}
		return "", missing
	default:
		return part.Text, ""
	}
}

// document remembers whether a key or value is valid JSON. The check is needed because gjson also finds fields in broken JSON.
type document struct{ checked, valid bool }

func (d *document) field(raw []byte, part config.TemplatePart) (text, problem string) {
	switch {
	case raw == nil:
		return "", missing
	case len(part.Path) == 0:
		return string(raw), ""
	}
	raw = jsonbytes.TrimBOM(raw)
	if !d.checked {
		d.checked = true
		d.valid = jsonbytes.Valid(raw)
	}
	if !d.valid {
		return "", "cannot be read, since the " + string(part.Source) + " is not JSON"
	}
	names := make([]string, 0, 4)
	for _, name := range part.Path {
		names = append(names, gjson.Escape(name))
	}
	switch found := gjson.GetBytes(raw, strings.Join(names, ".")); found.Type {
	case gjson.Null:
		return "", missing
	case gjson.String:
		return found.Str, ""
	case gjson.JSON:
		return string(jsonbytes.AppendCompact(nil, []byte(found.Raw))), ""
	default:
		return found.Raw, "" // as written, so that a number keeps its digits
	}
}
