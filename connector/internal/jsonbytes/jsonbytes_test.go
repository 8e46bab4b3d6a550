package jsonbytes

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		"", " ", "1", "01", "-", "1.", "1e", "-0.0e+1", "nul", "null x", "1,2", "[1,]", `{"a":1,}`, `{"a"}`, "{}{}", "\v1", "1\x00",
		"\"a\nb\"", "\"\t\"", `"\x"`, `"\u12"`, `"\u+123"`, `"\ud800"`, "\"\xff\"", `"\\"`, "[ \"a\\\\\" ,\r\n \" \\\" \" ]\n", "\"\x7f\"",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		var want bytes.Buffer
		valid := json.Compact(&want, raw) == nil && utf8.Valid(raw)
		if Valid(raw) != valid {
			t.Fatalf("%q: want valid %t", raw, valid)
		}
		if !valid {
			return
		}
		if got := AppendCompact([]byte("x "), raw); string(got) != "x "+want.String() {
			t.Fatalf("%q: got %q, want %q", raw, got, want.String())
		}
	})
}

func TestNestingIsBounded(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	if !Valid(nested(maxDepth)) || Valid(nested(maxDepth+1)) || Valid(nested(8<<20)) {
		t.Errorf("the limit is not at %d", maxDepth)
	}
	if !Valid([]byte("[" + strings.Repeat("{},", 2*maxDepth) + "{}]")) {
		t.Error("a wide array was taken for a deep one")
	}
}
