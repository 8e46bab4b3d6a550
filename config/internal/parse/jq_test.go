package parse

import (
	"strings"
	"testing"
)

func TestJQ(t *testing.T) {
	for text, want := range map[string]string{
		`{id, $key}`:          "",
		`.a |`:                "unexpected EOF at byte 4",
		`$kye`:                "variable not defined: $kye; use $key",
		`nosuch(1)`:           "function not defined: nosuch/1",
		`env.PASSWORD`:        "reads the environment",
		`"\($ENV.PASSWORD)"`:  "reads the environment",
		`import "a" as a; .`:  "imports a module",
		`input`:               "not allowed",
		`# nothing but words`: "missing query",
	} {
		_, err := JQ("$key")(text)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}
