package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// precisions has jq that turns a Unix time into milliseconds, and back.
var precisions = map[string]struct{ toMillis, fromMillis string }{
	"seconds":      {". * 1000", "divide_whole(1000)"},
	"milliseconds": {".", "."},
	"microseconds": {"divide_whole(1000)", ". * 1000"},
	"nanoseconds":  {"divide_whole(1000000)", ". * 1000000"},
}

func timestampConverter(t *plugin) (change, error) {
	field, target, pattern := t.get("field"), t.get("target.type"), t.get("format")
	precision, known := precisions[cmp.Or(t.get("unix.precision"), "milliseconds")]
	format, formatIsKnown := readTimeFormat(pattern)
	switch {
	case t.onKey:
		return change{origin: untraceable}, nil
	case t.hasSchema():
		return change{}, errors.New("depends on the field's logical type, unless the value is JSON with no schema")
	case !known:
		return change{}, invalidOption("unix.precision")
	case !formatIsKnown:
		return change{}, errors.New("has a format with other parts than yyyy, MM, dd, HH, mm, ss, SSS, X and Z")
	}
	expression := "require_whole | " + precision.toMillis
	if pattern != "" {
		expression = fmt.Sprintf(`if type == "string" then %s else %s end`, format.parser, expression)
	}
	switch {
	case target == "unix":
		expression += " | " + precision.fromMillis
	case target == "string" && pattern != "":
		expression += " | " + format.printer
	default:
		return change{}, errors.New("gives neither a Unix time nor a string in a format")
	}
	t.addDifference("Text that does not fit the format exactly is invalid, as is a time outside the years 1583 to 9999. Connect took some of those.")
	expression = "unless_null(" + expression + ")"
	if field == "" {
		return change{value: expression, origin: untraceable}, nil
	}
	return change{value: "in_object(" + t.update(field, expression) + ")", origin: allBut(field)}, nil
}

// timeFormat is jq that turns text into milliseconds, and back.
type timeFormat struct{ parser, printer string }

// timeParts has, for a part of a SimpleDateFormat, what matches it and what strftime writes for it in UTC.
var timeParts = map[string]struct{ matcher, layout string }{
	"yyyy": {`(?<y>\d{4})`, "%Y"}, "MM": {`(?<M>\d\d)`, "%m"}, "dd": {`(?<d>\d\d)`, "%d"},
	"HH": {`(?<H>\d\d)`, "%H"}, "mm": {`(?<m>\d\d)`, "%M"}, "ss": {`(?<s>\d\d)`, "%S"},
	"SSS": {`(?<S>\d{3})`, ""},
	"X":   {`(?:Z|(?<sign>[+-])(?<zh>\d\d))`, "Z"},
	"XX":  {`(?:Z|(?<sign>[+-])(?<zh>\d\d)(?<zm>\d\d))`, "Z"},
	"XXX": {`(?:Z|(?<sign>[+-])(?<zh>\d\d):(?<zm>\d\d))`, "Z"},
	"Z":   {`(?<sign>[+-])(?<zh>\d\d)(?<zm>\d\d)`, "+0000"},
}

var timeToken = regexp.MustCompile(`'(?:[^']|'')+'|''|y+|M+|d+|H+|m+|s+|S+|X+|Z+|[^A-Za-z']+`)

// readTimeFormat reads a pattern of Java's SimpleDateFormat.
func readTimeFormat(pattern string) (_ timeFormat, ok bool) {
	tokens := timeToken.FindAllString(pattern, -1)
	if strings.Join(tokens, "") != pattern {
		return timeFormat{}, false
	}
	var matcher strings.Builder
	layouts := []string{""} // split at each SSS, since strftime cannot write milliseconds
	for _, token := range tokens {
		part, isPart := timeParts[token]
		switch {
		case isPart:
		case strings.Trim(token, "yMdHmsSXZ") == "":
			return timeFormat{}, false
		default:
			text := unquoteTimeText(token)
			part.matcher, part.layout = regexp.QuoteMeta(text), strings.ReplaceAll(text, "%", "%%")
		}
		matcher.WriteString(part.matcher)
		layouts[len(layouts)-1] += part.layout
		if token == "SSS" {
			layouts = append(layouts, "")
		}
	}
	for i, layout := range layouts {
		layouts[i] = "(.seconds | strftime(" + jqString(layout) + "))"
	}
	return timeFormat{
		parser:  "(capture(" + jqString(`\A`+matcher.String()+`\z`) + `) // error("not a time in the format")) | join_millis`,
		printer: "split_millis | " + strings.Join(layouts, " + .ms + "),
	}, true
}

func unquoteTimeText(token string) string {
	if token != "''" && strings.HasPrefix(token, "'") {
		token = token[1 : len(token)-1]
	}
	return strings.ReplaceAll(token, "''", "'")
}
