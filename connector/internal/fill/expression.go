package fill

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"reseek/config"
	"reseek/connector/internal/jq"
)

const (
	expressionTime = time.Second
	maxTextBytes   = 1 << 20
)

// programs caches each placeholder's *jq.Program by its text. Records cannot add to it, so only the config and the
// table decide its size.
var programs sync.Map

func programOf(expression string) (*jq.Program, error) {
	cached, _ := programs.Load(expression)
	if program, ok := cached.(*jq.Program); ok {
		return program, nil
	}
	program, err := jq.Compile(expression, config.MappingVariables()...)
	if err == nil {
		programs.Store(expression, program)
	}
	return program, err
}

// Evaluate returns the one output of a {jq: …} placeholder, which is not null. An error holds nothing of the record.
func (r *Record) Evaluate(part config.TemplatePart) (jq.Value, error) {
	program, err := programOf(part.Path[0])
	if err != nil {
		return nil, errors.New(part.Name() + " does not compile")
	}
	variables := jq.RecordVariables(r.record, jq.TextOrNull(r.record.Key), program.Uses("$headers"))
	outputs, err := program.Run(context.Background(), jq.Limits{Time: expressionTime, Outputs: 2}, r.parseValue(), variables...)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s %w", part.Name(), jq.WithoutData(err))
	case len(outputs) > 1:
		return nil, errors.New(part.Name() + " gave several outputs; collect them with [ ] or first")
	case len(outputs) == 0, outputs[0] == nil:
		return nil, errors.New(part.Name() + " gave null or nothing; add a default with //")
	}
	return outputs[0], nil
}

// parseValue returns the record's value as an expression's input: parsed if it is JSON, and otherwise as text.
func (r *Record) parseValue() jq.Document {
	if r.parsed == nil {
		document, err := jq.Parse(r.record.Value)
		if err != nil {
			document.Value = jq.TextOrNull(r.record.Value)
		}
		document.Size = int(r.record.Size())
		r.parsed = &document
	}
	return *r.parsed
}

// TextOf returns a string as it is, and any other value as JSON.
func TextOf(v jq.Value) (string, error) {
	if text, isString := v.(string); isString && len(text) <= maxTextBytes {
		return text, nil
	}
	text, err := jq.Marshal(v, maxTextBytes)
	if err != nil {
		return "", errors.New("an expression gave more than 1 MiB")
	}
	return string(text), nil
}
