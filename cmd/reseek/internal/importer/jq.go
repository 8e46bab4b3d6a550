package importer

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// This file writes jq. Text from the input enters a program only through jqString.

func jqString(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(quoted.String())
}

var jqIdentifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func jqField(name string) string {
	if jqIdentifier.MatchString(name) {
		return "." + name
	}
	return "." + jqString(name)
}

// jqList formats each name with write, and joins the results with commas.
func jqList(names []string, write func(string) string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = write(name)
	}
	return strings.Join(items, ", ")
}

// definitions are the functions that programs may use. Each may use those before it.
var definitions = []struct{ name, text string }{
	{"require_object", `def require_object: if type == "object" then . else error("a transform needs an object") end;`},
	{"unless_null", `def unless_null(f): if . == null then . else f end;`},
	{"in_object", `def in_object(f): unless_null(require_object | f);`},
	{"if_present", `def if_present($name; f): if has($name) then .[$name] |= f else . end;`},
	{"schema_field", `def schema_field($name): if has($name) then .[$name] else error("the value has no field \($name)") end;`},
	{"blank_value", `def blank_value: {string: "", number: 0, boolean: false, array: [], object: {}}[type];`},
	{"flatten_fields", `def flatten_fields($prefix; $delimiter): to_entries
  | map((if $prefix == "" then .key else $prefix + $delimiter + .key end) as $name
    | .value | if type == "object" then flatten_fields($name; $delimiter) else {($name): .} end)
  | add // {};`},
	{"is_whole", `def is_whole: tostring | test("\\A[+-]?[0-9]+\\z");`},
	{"to_integer", `def to_integer($max): (if type == "boolean" then (if . then 1 else 0 end)
  elif is_whole then tonumber + 0 elif type == "number" then trunc + 0 else error("cannot cast to an integer") end)
  | if . > $max or . < -$max - 1 then error("too large for the type that it is cast to") else . end;`},
	{"to_float", `def to_float: if type == "boolean" then (if . then 1 else 0 end) elif type == "string" then trim | tonumber + 0 else tonumber end;`},
	{"to_boolean", `def to_boolean: if type == "boolean" then . elif type == "string" then ascii_downcase == "true" else trunc != 0 end;`},
	{"to_text", `def to_text: if type == "object" or type == "array" then error("cannot cast to a string") else tostring end;`},
	{"require_whole", `def require_whole: if type == "number" and is_whole then . else error("not a timestamp") end;`},
	{"divide_whole", `def divide_whole($n): (. - . % $n) / $n;`},
	// Java has the Julian calendar before October 1582.
	{"require_gregorian", `def require_gregorian: if . >= -12219292800000 and . < 253402300800000 then . else error("a time outside the years 1583 to 9999") end;`},
	{"split_millis", `def split_millis: require_gregorian | ((. % 1000 + 1000) % 1000) as $ms | {seconds: ((. - $ms) / 1000), ms: ("00\($ms)"[-3:])};`},
	{"join_millis", `def join_millis: def n($name; $default): .[$name] // $default | tonumber;
  ([n("y"; 1970), n("M"; 1) - 1, n("d"; 1), n("H"; 0), n("m"; 0), n("s"; 0), 0, 0] | mktime) * 1000 + n("S"; 0)
  - (n("zh"; 0) * 60 + n("zm"; 0)) * (if .sign == "-" then -60000 else 60000 end) | require_gregorian;`},
}

// jqProgram joins stages into a pipe, one on each line, after the definitions that they use.
func jqProgram(stages []string) string {
	program := strings.Join(stages, "\n| ")
	for _, definition := range slices.Backward(definitions) {
		if strings.Contains(program, definition.name) {
			program = definition.text + "\n" + program
		}
	}
	return program
}

// markerPrefix starts the name of a function that no program defines, so that a config with one does not load.
const markerPrefix = "NOT_CARRIED_OVER_"

var (
	marker    = regexp.MustCompile(markerPrefix + `\w+`)
	notInWord = regexp.MustCompile(`\W+`)
)

func markerFor(name string) string { return markerPrefix + notInWord.ReplaceAllString(name, "_") }
