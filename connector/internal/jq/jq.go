// Package jq runs jq expressions on untrusted JSON, within limits on time and memory. An expression cannot reach the
// environment, files or modules.
//
// meter.go enforces the limits between the steps of a run, and guard.go within a single step.
package jq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/itchyny/gojq"
)

// The limits that a run can meet. Their texts quote no data. Any other error from this package may quote data, and must
// not be logged.
var (
	ErrTooSlow  = errors.New("took too long")
	ErrTooLong  = errors.New("took too many steps")
	ErrTooLarge = errors.New("made too large a value")
	// ErrMemory, unlike the others, may be no fault of the input: the heap is the whole process's.
	ErrMemory = errors.New("was stopped because memory grew too fast")
)

// Limits bound one run.
type Limits struct {
	Time    time.Duration // CPU time, so that waiting for a processor does not count
	Outputs int           // the run stops once it has this many
}

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	query     *gojq.Query
	variables []string
	used      map[string]bool
	code      atomic.Pointer[gojq.Code]
	runs      atomic.Uint64
}

// Compile compiles an expression that may use the given variables, each named with its $.
func Compile(expression string, variables ...string) (*Program, error) {
	query, err := gojq.Parse(expression)
	if err != nil {
		return nil, err
	}
	p := &Program{query: query, variables: slices.Clone(variables), used: usedNames(query)}
	if err := addGuards(query); err != nil {
		return nil, err
	}
	return p, p.compile()
}

func (p *Program) compile() error {
	code, err := gojq.Compile(p.query, append(guardFunctions(), gojq.WithVariables(p.variables))...)
	if err == nil {
		p.code.Store(code)
	}
	return err
}

// Uses reports whether the expression names the variable. If not, Run may be given nil for it.
func (p *Program) Uses(variable string) bool { return p.used[variable] }

// Run returns the outputs for input, given the variables' values in the order of Compile. It changes neither the input
// nor the variables. If ctx ends first, the error is that of ctx.
func (p *Program) Run(ctx context.Context, limits Limits, input Document, variables ...Value) (outputs []Value, err error) {
	// Compiled code caches every regular expression that it has met, and inputs can supply new ones without end.
	// Compiling again now and then frees that cache.
	const runsPerCode = 4096
	runs := p.runs.Add(1)
	if runs%runsPerCode == 0 {
		if err := p.compile(); err != nil {
			return nil, err
		}
	}
	m := newMeter(ctx, limits.Time, input.Size)
	defer m.release()
	defer func() {
		if cause := recover(); cause != nil {
			outputs, err = nil, fmt.Errorf("jq broke down: %v", cause)
		}
	}()
	results := p.code.Load().RunWithContext(m, input.Value, variables...)
	for len(outputs) < limits.Outputs {
		result, ok := results.Next()
		if m.err != nil {
			return nil, m.err
		}
		if !ok {
			break
		}
		if err, failed := result.(error); failed {
			return resultAfterError(outputs, err)
		}
		outputs = append(outputs, result)
	}
	return outputs, nil
}

// resultAfterError returns the result of a run that ended with err. A plain halt is no failure.
func resultAfterError(outputs []Value, err error) ([]Value, error) {
	if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.ExitCode() == 0 && halt.Value() == nil {
		return outputs, nil
	}
	const maxQuoted = 64 << 10
	if raised, ok := errors.AsType[gojq.ValueError](err); ok && bytesLeftAfter(raised.Value(), maxQuoted, 0) < 0 {
		return nil, errors.New("error: (a value too large to show)")
	}
	return nil, err
}

// WithoutData returns an error of Run in a form that quotes no data. It continues a sentence whose subject is the expression.
func WithoutData(err error) error {
	for _, limit := range []error{ErrTooSlow, ErrTooLong, ErrTooLarge, ErrMemory} {
		if errors.Is(err, limit) {
			return limit
		}
	}
	return errors.New("raised an error")
}
