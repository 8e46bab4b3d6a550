package document

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func parseYAML(data []byte, maxNodes int) (*Node, error) {
	root := &Node{}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, yamlError(err)
		}
		r := yamlReader{maxNodes: maxNodes, open: map[*yaml.Node]bool{}}
		node, err := r.value(document.Content[0])
		switch {
		case err != nil:
			return nil, err
		case root.Kind == Null:
			root = node
		case node.Kind != Null:
			return nil, &Error{Line: document.Line, Reason: "a second YAML document starts here; join the two and remove the ---"}
		}
	}
}

var yamlPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func yamlError(err error) *Error {
	reason, line := err.Error(), 0
	if match := yamlPrefix.FindStringSubmatch(reason); match != nil {
		reason = reason[len(match[0]):]
		line, _ = strconv.Atoi(match[1]) // the library leaves out some lines
	}
	// Of the errors in building nodes, only this one quotes the file.
	if strings.HasPrefix(reason, "unknown anchor") {
		return &Error{Line: line, Reason: "is not valid YAML: a value starts with * but names no anchor; put it in quotes"}
	}
	return &Error{Line: line, Reason: "is not valid YAML: " + reason +
		"; check the indentation (spaces, not tabs), and quote values that start with a symbol or contain \": \""}
}

type yamlReader struct {
	nodes, maxNodes int
	open            map[*yaml.Node]bool // the nodes being read; an alias of one of them is a cycle
}

var yamlTags = []string{"!!null", "!!str", "!!int", "!!float", "!!bool", "!!timestamp", "!!seq", "!!map", "!!merge"}

func (r *yamlReader) value(n *yaml.Node) (*Node, error) {
	r.nodes++
	switch {
	case r.nodes > r.maxNodes:
		return nil, &Error{Line: n.Line, Reason: "holds too many values once aliases are expanded; use fewer aliases"}
	case r.open[n]:
		return nil, &Error{Line: n.Line, Reason: "this anchor contains an alias of itself; remove the alias"}
	case !slices.Contains(yamlTags, n.ShortTag()):
		return nil, &Error{Line: n.Line, Reason: "YAML tags are not supported; put a value that starts with ! in quotes"}
	}
	r.open[n] = true
	defer delete(r.open, n)

	switch {
	case n.Kind == yaml.AliasNode:
		return r.value(n.Alias)
	case n.Kind == yaml.MappingNode:
		return r.mapping(n)
	case n.Kind == yaml.SequenceNode:
		return r.sequence(n)
	case n.ShortTag() == "!!null":
		return &Node{}, nil
	}
	return &Node{Kind: Scalar, Text: n.Value}, nil
}

func (r *yamlReader) sequence(n *yaml.Node) (*Node, error) {
	node := &Node{Kind: List}
	for _, child := range n.Content {
		item, err := r.value(child)
		if err != nil {
			return nil, err
		}
		node.Items = append(node.Items, item)
	}
	return node, nil
}

func (r *yamlReader) mapping(n *yaml.Node) (*Node, error) {
	node := &Node{Kind: Map}
	var merged []*Node
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			return nil, &Error{Line: key.Line, Reason: "a key must be plain text; put a value that starts with { or [ in quotes"}
		}
		value, err := r.value(pair[1])
		switch {
		case err != nil:
			return nil, err
		case key.ShortTag() != "!!merge":
			node.Fields = append(node.Fields, Field{key.Value, key.Line, value})
		case value.Kind == Map:
			merged = append(merged, value)
		case value.Kind == List && !slices.ContainsFunc(value.Items, func(item *Node) bool { return item.Kind != Map }):
			merged = append(merged, value.Items...)
		default:
			return nil, &Error{Line: key.Line, Reason: "<< merges maps only; give it an alias of a map, or a list of them"}
		}
	}
	inherit(node, merged)
	return node, nil
}

// inherit applies YAML's merge rule: a map's own keys win, then those of the earlier source.
func inherit(node *Node, sources []*Node) {
	taken := map[string]bool{}
	for _, field := range node.Fields {
		taken[field.Key] = true
	}
	for _, source := range sources {
		for _, field := range source.Fields {
			if !taken[field.Key] {
				node.Fields = append(node.Fields, field)
			}
		}
		// Marked afterwards, so that a key repeated within one source stays visible.
		for _, field := range source.Fields {
			taken[field.Key] = true
		}
	}
}
