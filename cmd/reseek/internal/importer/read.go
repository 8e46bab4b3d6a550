package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"reseek/config"
)

const (
	classKey = "connector.class"

	maxBytes      = 4 << 20
	maxConnectors = 1000
	maxSettings   = 2000 // of one connector, and the keys of any map
)

var (
	errNoConnector = errors.New("holds no connector; give the JSON of GET /connectors/NAME, a .properties file with connector.class, or a KafkaConnector or Connector resource")
	errTooMany     = fmt.Errorf("has more than %d connectors, or %d settings; give the config of one connector", maxConnectors, maxSettings)

	onlyYAML  = regexp.MustCompile(`(?m)^(apiVersion|kind|spec|config):`)
	innerJSON = regexp.MustCompile(`(?ms)^\s*\{.*"connector\.class"\s*:`)
	yamlLine  = regexp.MustCompile(`line (\d+)`)
	// yamlValue matches a value with quotes, brackets, a block or a comment. As .properties, those would become part of the value.
	yamlValue = regexp.MustCompile(`(?m)^[ \t]*[\w.-]+: +(["'\[|>]|.* #)`)
)

// read finds the connectors in r. It recognises the format by the content.
func read(r io.Reader) ([]source, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("is larger than %d MiB; give the config of one connector", maxBytes>>20)
	}
	text, err := config.DecodeText(data)
	if errors.Is(err, encoding.ErrInvalidUTF8) { // Java writes .properties in Latin-1
		data, _ = charmap.ISO8859_1.NewDecoder().Bytes(data) // every byte is valid in it
		text, err = config.DecodeText(data)
	}
	if err != nil {
		return nil, err
	}
	sources, err := parse(text)
	if err == nil {
		return sources, nil
	}
	// The parsers' own messages do not point at this invisible cause.
	if before, _, found := strings.Cut(text, "\u00a0"); found {
		err = fmt.Errorf("%w; line %d has a no-break space, which may be the cause", err, 1+strings.Count(before, "\n"))
	}
	return nil, explainForm(text, err)
}

func parse(text string) ([]source, error) {
	isJSON := strings.IndexAny(strings.TrimSpace(text), "{[") == 0
	parseDocuments := parseYAML
	if isJSON {
		parseDocuments = parseJSON
	}
	var f finder
	documents, err := parseDocuments(text)
	for _, document := range documents {
		f.find(document, "", 0)
	}
	err = cmp.Or(err, f.err)
	switch {
	case err == nil && len(f.found) > 0:
		return f.found, nil
	case isJSON, onlyYAML.MatchString(text):
		return nil, cmp.Or(err, errNoConnector)
	case innerJSON.MatchString(text):
		return nil, errors.New("has other text before its JSON, such as a comment or HTTP headers; remove all before the first {")
	case err != nil && yamlValue.MatchString(text) && !classProperty.MatchString(text):
		return nil, err
	}
	return parseProperties(text)
}

func parseYAML(text string) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, badYAML(err)
		}
		documents = append(documents, document.Content...)
	}
}

// badYAML keeps only the line number of err, since the parser's message can quote a value.
func badYAML(err error) error {
	return fmt.Errorf("is not valid YAML near %s; check the indentation and the quotes, and that no key is repeated",
		cmp.Or(yamlLine.FindString(err.Error()), "its start"))
}

// parseJSON gives the same kind of tree as parseYAML. The YAML parser cannot do the job, since it refuses some JSON, such as \/.
func parseJSON(text string) (documents []*yaml.Node, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for {
		var value any
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			at := len(text)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				at = min(at, int(syntax.Offset))
			}
			return nil, fmt.Errorf("is not valid JSON at line %d; check the commas, quotes and brackets there", 1+strings.Count(text[:at], "\n"))
		}
		documents = append(documents, jsonNode(value))
	}
}

func jsonNode(value any) *yaml.Node {
	switch value := value.(type) {
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for key, field := range value {
			node.Content = append(node.Content, jsonNode(key), jsonNode(field))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value {
			node.Content = append(node.Content, jsonNode(item))
		}
		return node
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: stringTag, Value: fmt.Sprint(value)}
}

const nullTag, stringTag = "!!null", "!!str"

// finder collects the connectors in documents.
type finder struct {
	found  []source
	visits int // aliases can make a small document a vast one
	err    error
}

// find collects the connectors at or below node. name is node's key in the enclosing map.
func (f *finder) find(node *yaml.Node, name string, depth int) {
	const maxDepth, maxVisits = 3, 20 * maxConnectors
	f.visits++
	if f.visits > maxVisits || len(f.found) > maxConnectors {
		f.err = errTooMany
	}
	if f.err != nil || depth > maxDepth {
		return
	}
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			f.find(item, "", depth+1)
		}
		return
	}
	fields := f.fields(node)
	switch kind := textOf(fields["kind"]); {
	case kind == "KafkaConnector":
		f.addResource(fields, "config")
	case kind == "Connector" && strings.HasPrefix(textOf(fields["apiVersion"]), "platform.confluent.io/"):
		f.addResource(fields, "configs")
	case strings.HasSuffix(kind, "List") && fields["items"] != nil:
		f.find(fields["items"], "", depth)
	case kind != "": // another resource
	case fields[classKey] != nil:
		f.found = append(f.found, newSource("", f.settings(fields)))
	case fields["config"] != nil && f.fields(fields["config"])[classKey] != nil:
		f.found = append(f.found, newSource(cmp.Or(textOf(fields["name"]), name), f.settings(f.fields(fields["config"]))))
	case fields["info"] != nil && depth > 0:
		f.find(fields["info"], name, depth+1)
	case depth == 0: // as from GET /connectors?expand=info
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			f.find(fields[name], name, depth+1)
		}
	}
}

// addResource reads Strimzi's or Confluent's resource. The other keys of its spec are kept as spec.*, so that the output
// names them too.
func (f *finder) addResource(resource map[string]*yaml.Node, configKey string) {
	spec := f.fields(resource["spec"])
	settings := f.settings(f.fields(spec[configKey]))
	for key, node := range spec {
		switch key {
		case configKey:
		case "class":
			settings[classKey] = textOf(node)
		default:
			settings["spec."+key] = textOf(node)
		}
	}
	name := cmp.Or(textOf(spec["name"]), textOf(f.fields(resource["metadata"])["name"]))
	f.found = append(f.found, newSource(name, settings))
}

// fields returns the members of a map, with aliases and merges resolved, and nothing for any other node.
func (f *finder) fields(node *yaml.Node) map[string]*yaml.Node {
	if node == nil || resolved(node).Kind != yaml.MappingNode {
		return nil
	}
	var members map[string]yaml.Node
	if len(resolved(node).Content) > 2*maxSettings {
		f.err = errTooMany
	} else if err := node.Decode(&members); err != nil {
		f.err = badYAML(err)
	}
	fields := map[string]*yaml.Node{}
	for key, member := range members {
		fields[key] = resolved(&member)
	}
	return fields
}

func (f *finder) settings(fields map[string]*yaml.Node) map[string]string {
	settings := map[string]string{}
	for key, node := range fields {
		settings[key] = textOf(node)
		if node.Kind == yaml.MappingNode {
			f.err = fmt.Errorf("has a map as the value of %s; Connect takes only text, so put it in quotes", shownKey(key, ""))
		}
	}
	return settings
}

func resolved(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// textOf returns a value as it was typed, and a list of values with commas.
func textOf(node *yaml.Node) string {
	switch {
	case node == nil || node.ShortTag() == nullTag:
		return ""
	case node.Kind == yaml.SequenceNode:
		items := make([]string, len(node.Content))
		for i, item := range node.Content {
			items[i] = resolved(item).Value
		}
		return strings.Join(items, ",")
	}
	return node.Value
}
