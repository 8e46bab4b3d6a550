package importer

import "strings"

var castsByType = map[string]string{
	"int8": "to_integer(127)", "int16": "to_integer(32767)", "int32": "to_integer(2147483647)", "int64": "to_integer(9223372036854775807)",
	"float32": "to_float", "float64": "to_float", "boolean": "to_boolean", "string": "to_text",
}

func cast(t *plugin) (change, error) {
	t.addDifference("A number that is too large for its type is invalid, where Connect let it wrap around. " +
		"A fraction keeps its digits as they are written, also as a string or a float32.")
	if t.hasSchema() {
		t.addDifference("A decimal, date or time is cast from the JSON that it is, whatever its logical type.")
	}
	if whole := castsByType[strings.ToLower(t.get("spec"))]; whole != "" {
		return change{value: "unless_null(" + whole + ")", origin: untraceable}, nil
	}
	var fields, pipe []string
	for _, pair := range t.list("spec") {
		field, kind, _ := strings.Cut(pair, ":")
		field = strings.TrimSpace(field)
		expression := castsByType[strings.ToLower(strings.TrimSpace(kind))]
		if expression == "" {
			return change{}, invalidOption("spec")
		}
		fields = append(fields, field)
		pipe = append(pipe, t.update(field, "unless_null("+expression+")"))
	}
	if pipe == nil {
		return change{}, invalidOption("spec")
	}
	return change{value: "in_object(" + strings.Join(pipe, " | ") + ")", origin: allBut(fields...)}, nil
}
