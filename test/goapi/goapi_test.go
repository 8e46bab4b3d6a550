// Package goapi checks that programs written against the released Go API still compile, and behave as they did.
//
// testdata/released.txt lists facts about the released API, one to a line. Every fact must still be true.
// At a release, write the list again from the released source:
//
//	go test ./test/goapi -run TestTheReleasedAPI -update-from /path/to/the/release
package goapi

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"
)

const releasedList = "testdata/released.txt"

var updateFrom = flag.String("update-from", "", "write "+releasedList+" from the module in this directory")

func TestTheReleasedAPIIsStillThere(t *testing.T) {
	if *updateFrom != "" {
		packages := loadPackages(t, *updateFrom, publicPackages(t, *updateFrom))
		text := strings.Join(factsOf(packages, nil), "\n") + "\n"
		must(t, os.WriteFile(releasedList, []byte(text), 0o644))
	}
	text, err := os.ReadFile(releasedList)
	must(t, err)
	released := strings.Split(strings.TrimSpace(string(text)), "\n")
	paths := slices.DeleteFunc(publicPackages(t, "../.."), func(path string) bool { return !strings.Contains(string(text), " "+path+".") })
	for _, fact := range brokenFacts(released, loadPackages(t, "../..", paths)) {
		t.Errorf("released, and since removed or changed: %s", fact)
	}
}

// brokenFacts returns the released facts that are not true of packages.
func brokenFacts(released []string, packages []*types.Package) []string {
	present := factsOf(packages, released)
	return slices.DeleteFunc(slices.Clone(released), func(fact string) bool {
		_, found := slices.BinarySearch(present, fact)
		return found
	})
}

func TestWhichChangesBreakTheAPI(t *testing.T) {
	const released = `package p
		const Limit = 3
		type Error struct{ Code int }
		func (e Error) Error() string { return "" }
		type Reader interface{ Read(n int) error }
		func Find(name string) (Error, bool) { panic(0) }`
	for name, tc := range map[string]struct {
		edits  []string // pairs of old and new text
		broken string   // the start of a fact that must break, or empty if none may
	}{
		"a new field":            {[]string{"Code int", "Code, Line int"}, ""},
		"a renamed parameter":    {[]string{"name string", "key string"}, ""},
		"a type behind an alias": {[]string{"type Error struct", "type Error = moved; type moved struct", "(e Error)", "(e moved)"}, ""},

		"a removed method":           {[]string{"Error() string", "text() string"}, "method p.Error.Error"},
		"a changed signature":        {[]string{"name string", "name []byte"}, "func p.Find"},
		"a pointer receiver":         {[]string{"(e Error)", "(e *Error)"}, "method p.Error.Error"}, // errors.As would stop matching
		"a changed field":            {[]string{"Code int", "Code int64"}, "field p.Error.Code"},
		"a type that == cannot take": {[]string{"Code int", "Code int; trace []string"}, "comparable p.Error"},
		"a wider interface":          {[]string{"Read(n int) error", "Read(n int) error; Close()"}, "type p.Reader"},
		"a changed constant":         {[]string{"= 3", "= 4"}, "const p.Limit"},
	} {
		t.Run(name, func(t *testing.T) {
			changed := strings.NewReplacer(tc.edits...).Replace(released)
			broken := brokenFacts(factsOf(typeCheck(t, released), nil), typeCheck(t, changed))
			found := slices.ContainsFunc(broken, func(fact string) bool { return strings.HasPrefix(fact, tc.broken) })
			if found != (tc.broken != "") {
				t.Errorf("these facts broke: %q; want %q", broken, tc.broken)
			}
		})
	}
}

func typeCheck(t *testing.T, source string) []*types.Package {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", source, 0)
	must(t, err)
	checked, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	must(t, err)
	return []*types.Package{checked}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
