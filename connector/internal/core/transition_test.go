package core

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reseek/dlq"
)

func TestOnlyOneFileChangesPhaseStateOrAttempts(t *testing.T) {
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	changes := map[string]int{}
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			changes[file] = countAssignments(t, file, "phase", "state", "attempts")
		}
	}
	for file, n := range changes {
		if (n > 0) != (file == "transition.go") {
			t.Errorf("%s changes them in %d places", file, n)
		}
	}
}

func countAssignments(t *testing.T, file string, fields ...string) (n int) {
	t.Helper()
	tree, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(tree) {
		var targets []ast.Expr
		switch statement := node.(type) {
		case *ast.AssignStmt:
			targets = statement.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{statement.X}
		}
		for _, destination := range targets {
			if field, ok := destination.(*ast.SelectorExpr); ok && slices.Contains(fields, strings.ToLower(field.Sel.Name)) {
				n++
			}
		}
	}
	return n
}

func TestAnIllegalMoveIsReported(t *testing.T) {
	p := &Partition{instance: &Instance{}, heaps: newHeaps()}
	e := &entry{origin: &origin{stream: &Stream{partition: p}}, phase: queued, State: dlq.Unreadable}
	p.move(e, seeking)
	p.move(e, finished)
	p.setState(e, dlq.Retrying)

	var reported []string
	for _, event := range p.actions.Events {
		reported = append(reported, event.Cause)
	}
	if want := []string{"from queued to seeking", "from unreadable to retrying"}; !slices.Equal(reported, want) {
		t.Errorf("got %q, want %q", reported, want)
	}
}
