package display

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"
)

func TestUntrustedTextIsEscaped(t *testing.T) {
	const text = "é\t\x1b[2J\r\n\u009b\u202e\x7f\U000e0001"
	if got, want := Line(text+"\xff"), `é\t\x1b[2J\r\n\u009b\u202e\x7f\U000e0001\xff`; got != want {
		t.Errorf("Line gives %s, want %s", got, want)
	}
	if got, want := Lines("a\tb\r\n"), "a\tb\\r\n"; got != want {
		t.Errorf("Lines gives %q, want %q", got, want)
	}
	var out strings.Builder
	var back string
	if err := JSON(&out, text); err != nil {
		t.Fatal(err)
	}
	if line := strings.TrimSuffix(out.String(), "\n"); Line(line) != line || json.Unmarshal([]byte(line), &back) != nil || back != text {
		t.Errorf("JSON gives %q", line)
	}
}

func TestTableFits(t *testing.T) {
	for columns, want := range map[int]string{
		0:  "ID        NAME  ERROR\norders/1  日本  a\\nlong answer\n",
		20: "ID        NAME  ERR…\norders/1  日本  a\\n…\n",
		4:  "ID …\norders/1…\n",
	} {
		var out strings.Builder
		table := NewTable(&out, columns, "ID", "NAME", "ERROR")
		if table.Row("orders/1", "日本", "a\nlong answer") != nil || table.Flush() != nil || out.String() != want {
			t.Errorf("in %d columns, got\n%swant\n%s", columns, &out, want)
		}
	}
}

func TestTableStreams(t *testing.T) {
	var out strings.Builder
	table := NewTable(&out, 0, "ID")
	for range sampleRows + 1 {
		if err := table.Row("x"); err != nil {
			t.Fatal(err)
		}
	}
	if got := strings.Count(out.String(), "x"); got != sampleRows+1 {
		t.Errorf("%d rows were written before the end", got)
	}
}

func TestFieldsWrap(t *testing.T) {
	f := Fields{Columns: labelWidth + 11}
	f.Add("State", "target down for %s", "1m")
	if want := "State           target down\n                for 1m\n"; f.String() != want {
		t.Errorf("got\n%swant\n%s", &f, want)
	}
}

func TestOnlyYesConfirms(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "": false, "n\n": false, "yeah\n": false} {
		if got := Confirm(t.Context(), strings.NewReader(answer), io.Discard, "Go ahead?"); got != want {
			t.Errorf("%q is taken for %t", answer, got)
		}
	}
}

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0s", 59600 * time.Millisecond: "1m00s", 125 * time.Minute: "2h05m", 50 * time.Hour: "2d02h",
	} {
		if got := Span(d); got != want {
			t.Errorf("%s gives %s, want %s", d, got, want)
		}
	}
}
