package mapping

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"reseek/config"
	"reseek/connector/internal/framing"
	"reseek/connector/internal/jq"
	"reseek/connector/sink"
	"reseek/dlq"
)

// Parsed JSON can take fifty times the memory of its text. So only a few records larger than smallRecord are mapped at a time.
const smallRecord = 16 << 10

// expressions are a connector's jq programs. Each reads the record as it was decoded.
type expressions struct {
	settings           *config.Mapping
	filter, value, key expression
	largeRecords       chan struct{}  // a semaphore for records larger than smallRecord
	lines              *framing.Frame // nil unless mapping.value may give several lines
}

type expression struct {
	setting string
	program *jq.Program // nil if it is not set
}

func compile(connector *config.Connector) (*expressions, error) {
	settings := &connector.Mapping
	var problems []error
	compileOne := func(setting, text string) expression {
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
		settings: settings, largeRecords: make(chan struct{}, runtime.GOMAXPROCS(0)),
		filter: compileOne("mapping.filter", settings.Filter), value: compileOne("mapping.value", settings.Value), key: compileOne("mapping.key", settings.Key),
	}
	if frame := framing.New(new(connector.Batch())); frame.TakesManyLines() {
		e.lines = frame
	}
	return e, errors.Join(problems...)
}

// apply returns r, or a changed copy. A tombstone stays one, unless mapping.value_nulls is on.
func (e *expressions) apply(ctx context.Context, r *dlq.Record, keyJSON []byte) (*dlq.Record, error) {
	if r.Size() > smallRecord {
		select {
		case e.largeRecords <- struct{}{}:
			defer func() { <-e.largeRecords }()
		case <-ctx.Done():
			return nil, cancelled()
		}
	}
	in, err := e.parseInput(r, keyJSON)
	if err != nil {
		return nil, err
	}
	mapped := *r
	tombstone := r.Value == nil
	if e.filter.program != nil && (!tombstone || e.settings.FilterNulls) {
		passes, _, err := e.runForOne(ctx, e.filter, in)
		if err != nil {
			return nil, err
		}
		if !jq.True(passes) {
			return nil, &Refusal{Result: sink.Filtered, Cause: "mapping.filter is not true"}
		}
	}
	if e.value.program != nil && (!tombstone || e.settings.ValueNulls) {
		mapped.Value, err = e.mapValue(ctx, in)
		if err != nil {
			return nil, err
		}
	}
	if e.key.program != nil {
		mapped.Key, err = e.mapKey(ctx, in)
		if err != nil {
			return nil, err
		}
		if mapped.Value == nil && mapped.Key == nil && r.Key != nil { // it would delete nothing
			return nil, e.key.invalid("gave no key for a tombstone; add // $key to keep the record's own")
		}
	}
	return &mapped, nil
}

func (e *expressions) mapValue(ctx context.Context, in input) ([]byte, error) {
	if e.lines != nil {
		return e.mapToLines(ctx, in)
	}
	switch value, ok, err := e.runForOne(ctx, e.value, in); {
	case err != nil:
		return nil, err
	case !ok:
		return nil, noOutput()
	case value == nil && e.settings.ValueNulls:
		return nil, nil
	default:
		return e.encodeValue(value)
	}
}

func noOutput() *Refusal {
	return &Refusal{Result: sink.Filtered, Cause: "mapping.value gave no output"}
}

func (e *expressions) encodeValue(value jq.Value) ([]byte, error) {
	if value == nil { // most often a missing field, and a target may take null for a deletion
		return nil, e.value.invalid("gave null; add | values to leave such records out")
	}
	return e.encode(e.value, value, e.settings.TextOutput)
}

func (e *expressions) mapKey(ctx context.Context, in input) ([]byte, error) {
	key, _, err := e.runForOne(ctx, e.key, in)
	if key == nil {
		return nil, err
	}
	return e.encode(e.key, key, true)
}

// runForOne returns the expression's only output, or false if it gives none.
func (e *expressions) runForOne(ctx context.Context, x expression, in input) (jq.Value, bool, error) {
	switch outputs, err := e.runForMany(ctx, x, in, 2); {
	case err != nil, len(outputs) == 0:
		return nil, false, err
	case len(outputs) == 1:
		return outputs[0], true, nil
	}
	return nil, false, x.invalid("gave several outputs; collect them with [ ], first or any")
}

// runForMany returns the expression's first maxOutputs outputs.
func (e *expressions) runForMany(ctx context.Context, x expression, in input, maxOutputs int) ([]jq.Value, error) {
	outputs, err := x.program.Run(ctx, jq.Limits{Time: e.settings.Timeout, Outputs: maxOutputs}, in.document, in.variables...)
	switch {
	case err == nil:
		return outputs, nil
	case ctx.Err() != nil:
		return nil, cancelled()
	case errors.Is(err, jq.ErrMemory):
		return nil, &Refusal{Result: sink.Failed, Cause: x.setting + " " + jq.ErrMemory.Error()}
	case errors.Is(err, jq.ErrTooSlow):
		return nil, x.invalid(fmt.Sprintf("took more than mapping.timeout, %s", e.settings.Timeout))
	case errors.Is(err, jq.ErrTooLong):
		return nil, x.invalid(jq.ErrTooLong.Error())
	case errors.Is(err, jq.ErrTooLarge):
		return nil, x.invalid(jq.ErrTooLarge.Error())
	}
	return nil, &Refusal{Result: sink.Invalid, Cause: x.setting + " failed", Detail: err.Error()}
}

// encode returns the bytes of an output. They are never nil, since that would turn an empty string into a tombstone.
func (e *expressions) encode(x expression, value jq.Value, asText bool) ([]byte, error) {
	limit := int(min(e.settings.MaxBytes, math.MaxInt32))
	if text, isString := value.(string); isString && asText {
		if len(text) <= limit {
			return append([]byte{}, text...), nil
		}
	} else if text, err := jq.Marshal(value, limit); err == nil {
		return text, nil
	}
	return nil, e.tooLarge(x)
}

func (e *expressions) tooLarge(x expression) *Refusal {
	return x.invalid(fmt.Sprintf("gave more than mapping.max_bytes, %d bytes", min(e.settings.MaxBytes, math.MaxInt32)))
}

func (x expression) invalid(problem string) *Refusal {
	return &Refusal{Result: sink.Invalid, Cause: x.setting + " " + problem}
}
