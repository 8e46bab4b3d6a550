package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const transformPackage = "org.apache.kafka.connect.transforms."

// transformsByName translates Kafka's own transforms. An error continues a sentence whose subject is the transform.
var transformsByName = map[string]func(*plugin) (change, error){
	"Cast":               cast,
	"DropHeaders":        dropHeaders,
	"ExtractField":       extractField,
	"Filter":             func(*plugin) (change, error) { return change{drops: true}, nil },
	"Flatten":            flatten,
	"HeaderFrom":         headerFrom,
	"HoistField":         hoistField,
	"InsertField":        insertField,
	"InsertHeader":       insertHeader,
	"MaskField":          maskField,
	"RegexRouter":        regexRouter,
	"ReplaceField":       replaceField,
	"SetSchemaMetadata":  setSchemaMetadata,
	"TimestampConverter": timestampConverter,
	"TimestampRouter":    timestampRouter,
	"ValueToKey":         valueToKey,
}

func setSchemaMetadata(t *plugin) (change, error) {
	t.get("schema.name")
	t.get("schema.version")
	t.addDifference("A value that is not a struct with a schema is sent too, where this refused it.")
	return change{}, nil
}

func timestampRouter(t *plugin) (change, error) {
	t.get("topic.format")
	t.get("timestamp.format")
	return change{obscuresTopic: true}, nil
}

// allBut returns the origin function of a transform that alters only the given fields.
func allBut(fields ...string) func([]string) ([]string, bool) {
	return func(path []string) ([]string, bool) { return path, len(path) > 0 && !slices.Contains(fields, path[0]) }
}

// untraceable is the origin function of a transform after which no field can be traced back.
func untraceable([]string) ([]string, bool) { return nil, false }

// update returns jq that puts a field through expression. Without a schema, Connect adds a missing field as null.
func (p *plugin) update(field, expression string) string {
	if p.hasSchema() {
		return fmt.Sprintf("if_present(%s; %s)", jqString(field), expression)
	}
	return fmt.Sprintf("%s |= %s", jqField(field), expression)
}

func extractField(t *plugin) (change, error) {
	path := []string{t.get("field")}
	if strings.EqualFold(t.get("field.syntax.version"), "V2") {
		if strings.Contains(path[0], "`") {
			return change{}, errors.New("has backticks in its field")
		}
		path = strings.Split(path[0], ".")
	}
	if slices.Contains(path, "") {
		return change{}, invalidOption("field")
	}
	levels := make([]string, len(path))
	for i, name := range path {
		levels[i] = "in_object(" + jqField(name) + ")"
		if t.hasSchema() {
			levels[i] = "in_object(schema_field(" + jqString(name) + "))"
		}
	}
	origin := func(after []string) ([]string, bool) { return slices.Concat(path, after), true }
	return change{value: strings.Join(levels, " | "), makesNull: true, origin: origin}, nil
}

func hoistField(t *plugin) (change, error) {
	field := t.get("field")
	if field == "" {
		return change{}, invalidOption("field")
	}
	origin := func(path []string) ([]string, bool) {
		if len(path) == 0 || path[0] != field {
			return nil, false
		}
		return path[1:], true
	}
	return change{value: "{" + jqString(field) + ": .}", changesNull: true, origin: origin}, nil
}

func insertField(t *plugin) (change, error) {
	constant := t.get("static.value")
	if t.get("static.field") != "" && !t.onKey && (isSecretName(t.get("static.field")) || looksSecret(constant)) {
		return change{}, errors.New("inserts what may be a credential, which is not printed")
	}
	var names, members []string
	for _, insertion := range []struct{ option, value string }{
		{"topic.field", "$topic"}, {"partition.field", "$partition"}, {"offset.field", "$offset"},
		{"timestamp.field", "$timestamp"}, {"static.field", jqString(constant)},
	} {
		name := t.get(insertion.option)
		if strings.HasSuffix(name, "!") || strings.HasSuffix(name, "?") { // required or optional
			name = name[:len(name)-1]
		}
		if name != "" {
			names = append(names, name)
			members = append(members, jqString(name)+": "+insertion.value)
		}
	}
	if names == nil {
		return change{}, invalidOption("field")
	}
	return change{value: "in_object(. + {" + strings.Join(members, ", ") + "})", origin: allBut(names...)}, nil
}

var decimal = regexp.MustCompile(`^(-?)0*(\d+(\.\d+)?)$`)

func maskField(t *plugin) (change, error) {
	fields := t.list("fields")
	if fields == nil {
		return change{}, invalidOption("fields")
	}
	mask := "blank_value"
	if replacement := t.get("replacement"); replacement != "" {
		mask = `unless_null(if type == "string" then ` + jqString(replacement)
		if number := decimal.FindStringSubmatch(replacement); number != nil {
			mask += ` elif type == "number" then ` + number[1] + number[2]
		}
		mask += ` else error("the replacement is not of the field's type") end)`
	}
	pipe := []string{"require_object"}
	for _, field := range fields {
		pipe = append(pipe, t.update(field, mask))
	}
	if t.hasSchema() {
		t.addDifference("A field is masked as the JSON that it is, whatever its logical type.")
	}
	return change{value: strings.Join(pipe, " | "), changesNull: true, origin: allBut(fields...)}, nil
}

// oneofName matches the field under which Connect puts the members of a Protobuf oneof.
var oneofName = regexp.MustCompile(`_\d+$`)

func replaceField(t *plugin) (change, error) {
	// Kafka took the older names until 4.0.
	exclude := append(t.list("exclude"), t.list("blacklist")...)
	include, olderInclude := t.list("include"), t.list("whitelist")
	if include == nil {
		include = olderInclude
	}
	if strings.HasSuffix(t.d.text(valueConverter), "ProtobufConverter") && slices.ContainsFunc(exclude, oneofName.MatchString) {
		return change{}, errors.New("may remove a oneof, whose members are fields of their own in reseek")
	}
	var pipe, members []string
	if exclude != nil {
		pipe = append(pipe, "del("+jqList(exclude, jqField)+")")
	}
	if include != nil {
		pipe = append(pipe, "with_entries(select(.key | IN("+jqList(include, jqString)+")))")
	}
	newNames, oldNames := map[string]string{}, map[string]string{}
	for _, pair := range t.list("renames") {
		names := strings.Split(pair, ":")
		if len(names) != 2 || names[1] == "" {
			return change{}, invalidOption("renames")
		}
		newNames[names[0]], oldNames[names[1]] = names[1], names[0]
		members = append(members, jqString(names[0])+": "+jqString(names[1]))
	}
	if members != nil {
		pipe = append(pipe, "with_entries(.key |= ({"+strings.Join(members, ", ")+"}[.] // .))")
	}
	if pipe == nil {
		pipe = []string{"."}
	}
	origin := func(path []string) ([]string, bool) {
		if len(path) == 0 {
			return nil, false
		}
		name, wasRenamed := oldNames[path[0]]
		if !wasRenamed {
			name = path[0]
		}
		isGone := !wasRenamed && newNames[name] != "" || slices.Contains(exclude, name) || include != nil && !slices.Contains(include, name)
		return append([]string{name}, path[1:]...), !isGone
	}
	return change{value: "in_object(" + strings.Join(pipe, " | ") + ")", origin: origin}, nil
}

func flatten(t *plugin) (change, error) {
	delimiter, given := t.lookUp("delimiter")
	if !given {
		delimiter = "."
	}
	if t.hasSchema() {
		t.addDifference("A struct that is null stays one null field, where Connect wrote a null for each of its fields. A map is flattened too.")
	}
	return change{value: `in_object(flatten_fields(""; ` + jqString(delimiter) + "))", origin: untraceable}, nil
}

func valueToKey(t *plugin) (change, error) {
	if t.list("fields") == nil {
		return change{}, invalidOption("fields")
	}
	t.addDifference("Placeholders name the new key's fields. Kafka-Key and the order of records follow the record's own key.")
	return change{value: "require_object", changesNull: true}, nil
}

var errHeaders = errors.New("adds headers that Confluent's connector may have sent on; put any that the target needs in http.headers")

// withHeaders returns jq that adds headers with these names. Their values are null, since only HasHeaderKey reads them.
func withHeaders(names ...string) string {
	return "$headers + {" + jqList(names, func(name string) string { return jqString(name) + ": null" }) + "}"
}

func insertHeader(t *plugin) (change, error) {
	if t.d.kind.mayForwardHeaders {
		return change{}, errHeaders
	}
	t.get("value.literal")
	return change{headers: withHeaders(t.get("header"))}, nil
}

func headerFrom(t *plugin) (change, error) {
	fields := t.list("fields")
	c := change{value: "require_object", headers: withHeaders(t.list("headers")...), changesNull: true}
	switch operation := t.get("operation"); {
	case t.d.kind.mayForwardHeaders:
		return change{}, errHeaders
	case fields == nil:
		return change{}, invalidOption("fields")
	case operation == "move":
		c.value += " | del(" + jqList(fields, jqField) + ")"
		c.origin = allBut(fields...)
	case operation != "copy":
		return change{}, invalidOption("operation")
	}
	return c, nil
}

func dropHeaders(t *plugin) (change, error) {
	names := t.list("headers")
	if names == nil {
		return change{}, invalidOption("headers")
	}
	return change{headers: "$headers | del(" + jqList(names, jqField) + ")"}, nil
}

// replacementPart matches a group's number or plain text. It does not match Java's named groups or escapes, which are
// not carried over.
var replacementPart = regexp.MustCompile(`\$\d|[^$\\]+`)

func regexRouter(t *plugin) (change, error) {
	pattern, replacement := t.get("regex"), t.get("replacement")
	matches, err := topicMatches(pattern)
	if err != nil {
		return change{}, err
	}
	const maxGroups = 9 // with more, $10 has two readings
	groups := regexp.MustCompile(pattern).NumSubexp()
	parts := replacementPart.FindAllString(replacement, -1)
	if strings.Join(parts, "") != replacement || groups > maxGroups {
		return change{}, errors.New("has a replacement that is not just text and $0 to $9")
	}
	// Java replaces the first match, which need not be the whole name.
	sum := []string{"$topic[:.offset]"}
	for _, part := range parts {
		digit, isGroup := strings.CutPrefix(part, "$")
		switch group, _ := strconv.Atoi(digit); {
		case !isGroup:
			sum = append(sum, jqString(part))
		case group == 0:
			sum = append(sum, ".string")
		default:
			sum = append(sum, fmt.Sprintf(".captures[%d].string", group-1))
		}
	}
	sum = append(sum, "$topic[.offset + .length:]")
	return change{topic: fmt.Sprintf("if %s then $topic | match(%s) | %s else $topic end", matches, jqString(pattern), strings.Join(sum, " + "))}, nil
}
