package jq

import (
	"encoding/json"
	"math/big"
	"reflect"

	"github.com/itchyny/gojq"
)

// The meter checks a run between steps. These limits are for the single steps in which a number from the input decides
// how much is allocated. gojq would let such a step take gigabytes.
const (
	maxString = 16 << 20
	maxIndex  = 1 << 20
	maxDigits = 100_000
)

// prelude defines a checked version of each such step. In jq, a definition sees only those before it.
const prelude = `
def _times(l; r): r as $r | l as $l | _check_product($l; $r) | $l * $r;
def _times_update(l; r): r as $r | l |= _times(.; $r);
def _sum(l; r): l + r | _check_length(.);
def _sum_update(l; r): r as $r | l |= _sum(.; $r);
def _checked(f): path(f) as $p | _check_path($p) | getpath($p);
def _plain_setpath(p; v): setpath(p; v);
def setpath(p; v): _plain_setpath(p as $p | _check_path($p) | $p; v);
def _plain_pick(f): pick(f);
def pick(f): _plain_pick(_checked(f));
def _plain_fromstream(f): fromstream(f);
def fromstream(f): _plain_fromstream(f | _check_path(.[0]));
def _plain_join(s): join(s);
def join($s): _check_product($s; length) | _plain_join($s);
.`

// addGuards rewrites query to use the prelude's checked steps.
func addGuards(query *gojq.Query) error {
	call := func(name string, args ...*gojq.Query) *gojq.Term {
		return &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}
	}
	visit(reflect.ValueOf(query), func(q *gojq.Query) {
		switch q.Op { // the others allocate no more than their operands hold
		case gojq.OpMul:
			*q = gojq.Query{FuncDefs: q.FuncDefs, Term: call("_times", q.Left, q.Right)}
		case gojq.OpUpdateMul:
			*q = gojq.Query{FuncDefs: q.FuncDefs, Term: call("_times_update", &gojq.Query{Term: call("_checked", q.Left)}, q.Right)}
		case gojq.OpAdd:
			*q = gojq.Query{FuncDefs: q.FuncDefs, Term: call("_sum", q.Left, q.Right)}
		case gojq.OpUpdateAdd:
			*q = gojq.Query{FuncDefs: q.FuncDefs, Term: call("_sum_update", &gojq.Query{Term: call("_checked", q.Left)}, q.Right)}
		case gojq.OpAssign, gojq.OpModify, gojq.OpUpdateSub, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
			q.Left = &gojq.Query{Term: call("_checked", q.Left)}
		}
	})
	definitions, err := gojq.Parse(prelude)
	if err != nil {
		return err
	}
	query.FuncDefs = append(definitions.FuncDefs, query.FuncDefs...)
	return nil
}

func guardFunctions() []gojq.CompilerOption {
	check := func(name string, arity int, fits func(args []Value) bool) gojq.CompilerOption {
		return gojq.WithFunction(name, arity, arity, func(input Value, args []Value) Value {
			if !fits(args) {
				return ErrTooLarge
			}
			return input
		})
	}
	return []gojq.CompilerOption{
		check("_check_product", 2, func(args []Value) bool { return productFits(args[0], args[1]) && productFits(args[1], args[0]) }),
		check("_check_length", 1, func(args []Value) bool { return lengthFits(args[0]) }),
		check("_check_path", 1, func(args []Value) bool { return pathFits(args[0]) }),
	}
}

func productFits(factor, other Value) bool {
	switch factor := factor.(type) {
	case string:
		times, _ := gojq.ToFloat64(other)
		return !(float64(len(factor))*times > maxString)
	case json.Number:
		return len(factor) <= maxDigits
	case *big.Int:
		return factor.BitLen()*3/10 <= maxDigits
	}
	return true
}

// lengthFits stops a value that is doubled in a loop, which would grow too fast for the meter to catch.
func lengthFits(sum Value) bool {
	text, _ := sum.(string)
	items, _ := sum.([]Value)
	return len(text) <= maxString && len(items) <= maxIndex
}

// pathFits bounds the nulls that setting a path can pad arrays with.
func pathFits(path Value) bool {
	steps, _ := path.([]Value)
	var padding float64
	for _, step := range steps {
		if index, ok := gojq.ToFloat64(step); ok && index > 0 {
			padding += index
		}
	}
	return len(steps) <= maxDepth && padding <= maxIndex
}

// usedNames returns the functions and variables that query refers to.
func usedNames(query *gojq.Query) map[string]bool {
	found := map[string]bool{}
	visit(reflect.ValueOf(query), func(f *gojq.Func) { found[f.Name] = true })
	visit(reflect.ValueOf(query), func(pair *gojq.ObjectKeyVal) { found[pair.Key] = true }) // as in {$key}
	visit(reflect.ValueOf(query), func(pair *gojq.PatternObject) { found[pair.Key] = true })
	return found
}

// visit calls f for each node of type T in a syntax tree, children first.
func visit[T any](node reflect.Value, f func(*T)) {
	switch node.Kind() { // the rest are leaves
	case reflect.Pointer:
		if node.IsNil() {
			return
		}
		visit(node.Elem(), f)
		if match, ok := reflect.TypeAssert[*T](node); ok {
			f(match)
		}
	case reflect.Struct:
		for _, field := range node.Fields() {
			visit(field, f)
		}
	case reflect.Slice:
		for i := range node.Len() {
			visit(node.Index(i), f)
		}
	}
}
