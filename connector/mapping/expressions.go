package mapping

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"reseek/config"
	"reseek/connector/internal/jq"
	"reseek/connector/sink"
	"reseek/dlq"
)

// Parsed JSON can take fifty times the room of its text, so larger records than this take turns.
const smallRecord = 16 << 10

// expressions are a connector's jq programs. Each reads the record as it was decoded.
type expressions struct {
	settings           *config.Mapping
	filter, value, key expression
	turns              chan struct{}
}

type expression struct {
	setting string
	program *jq.Program // nil if it is not set
}

func compile(settings *config.Mapping) (*expressions, error) {
	var problems []error
	one := func(setting, text string) expression {
		if text == "" {
			return expression{}
		}
		program, err := jq.Compile(text, config.MappingVariables()...)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", setting, err))
		}
		return expression{setting, program}
	}
	e := &expressions{
		settings: settings, turns: make(chan struct{}, runtime.GOMAXPROCS(0)),
		filter: one("mapping.filter", settings.Filter), value: one("mapping.value", settings.Value), key: one("mapping.key", settings.Key),
	}
	return e, errors.Join(problems...)
}

// apply returns r, or a changed copy. A tombstone stays one.
func (e *expressions) apply(ctx context.Context, r *dlq.Record, keyJSON []byte) (*dlq.Record, error) {
	if r.Size() > smallRecord {
		select {
		case e.turns <- struct{}{}:
			defer func() { <-e.turns }()
		case <-ctx.Done():
			return nil, cancelled()
		}
	}
	in, err := e.read(r, keyJSON)
	if err != nil {
		return nil, err
	}
	mapped, tombstone := *r, r.Value == nil
	if e.filter.program != nil && (!tombstone || e.settings.FilterNulls) {
		if verdict, _, err := e.run(ctx, e.filter, in); err != nil {
			return nil, err
		} else if !jq.True(verdict) {
			return nil, &Refusal{Result: sink.Filtered, Cause: "mapping.filter is not true"}
		}
	}
	if e.value.program != nil && !tombstone {
		if mapped.Value, err = e.mapValue(ctx, in); err != nil {
			return nil, err
		}
	}
	if e.key.program != nil {
		if mapped.Key, err = e.mapKey(ctx, in); err != nil {
			return nil, err
		}
		if tombstone && mapped.Key == nil && r.Key != nil { // it would delete nothing
			return nil, e.key.invalid("gave no key for a tombstone; add // $key to keep the record's own")
		}
	}
	return &mapped, nil
}

func (e *expressions) mapValue(ctx context.Context, in input) ([]byte, error) {
	switch value, ok, err := e.run(ctx, e.value, in); {
	case err != nil:
		return nil, err
	case !ok:
		return nil, &Refusal{Result: sink.Filtered, Cause: "mapping.value gave no output"}
	case value == nil: // most often a missing field, and a target may take null for a deletion
		return nil, e.value.invalid("gave null; add | values to leave such records out")
	default:
		return e.write(e.value, value, e.settings.TextOutput)
	}
}

func (e *expressions) mapKey(ctx context.Context, in input) ([]byte, error) {
	key, _, err := e.run(ctx, e.key, in)
	if key == nil {
		return nil, err
	}
	return e.write(e.key, key, true)
}

// run returns the only output, or false if there is none.
func (e *expressions) run(ctx context.Context, x expression, in input) (jq.Value, bool, error) {
	outputs, err := x.program.Run(ctx, jq.Limits{Time: e.settings.Timeout, Outputs: 2}, in.document, in.variables...)
	switch {
	case err == nil && len(outputs) == 0:
		return nil, false, nil
	case err == nil && len(outputs) == 1:
		return outputs[0], true, nil
	case err == nil:
		return nil, false, x.invalid("gave several outputs; collect them with [ ], first or any")
	case ctx.Err() != nil:
		return nil, false, cancelled()
	case errors.Is(err, jq.ErrMemory):
		return nil, false, &Refusal{Result: sink.Failed, Cause: x.setting + " " + jq.ErrMemory.Error()}
	case errors.Is(err, jq.ErrTooSlow):
		return nil, false, x.invalid(fmt.Sprintf("took more than mapping.timeout, %s", e.settings.Timeout))
	case errors.Is(err, jq.ErrTooLong):
		return nil, false, x.invalid(jq.ErrTooLong.Error())
	case errors.Is(err, jq.ErrTooLarge):
		return nil, false, x.invalid(jq.ErrTooLarge.Error())
	}
	return nil, false, &Refusal{Result: sink.Invalid, Cause: x.setting + " failed", Detail: err.Error()}
}

// write never returns nil for a value, which would make a tombstone of an empty string.
func (e *expressions) write(x expression, value jq.Value, asText bool) ([]byte, error) {
	limit := int(min(e.settings.MaxBytes, math.MaxInt32))
	if text, isString := value.(string); isString && asText {
		if len(text) <= limit {
			return append([]byte{}, text...), nil
		}
	} else if text, err := jq.Marshal(value, limit); err == nil {
		return text, nil
	}
	return nil, x.invalid(fmt.Sprintf("gave more than mapping.max_bytes, %d bytes", limit))
}

func (x expression) invalid(problem string) *Refusal {
	return &Refusal{Result: sink.Invalid, Cause: x.setting + " " + problem}
}
