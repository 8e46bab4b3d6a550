package document

import (
	"errors"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlQuotation is the part of a syntax error that quotes a value.
var tomlQuotation = regexp.MustCompile(`(:| but got)? U\+[0-9A-F]+( '.')?|: strconv\..*`)

func parseTOML(data []byte) (*Node, error) {
	// The decoder enforces TOML's rules; only the parser beneath it keeps text and lines.
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		return nil, tomlError(err)
	}
	r := tomlReader{ends: findLineEnds(data), children: map[tomlKey]*Node{}}
	root := &Node{Kind: Map}
	table := root
	var parser unstable.Parser
	parser.Reset(data)
	for parser.NextExpression() {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			r.fill(r.descend(table, expression), expression.Value())
			continue
		}
		table = r.descend(root, expression)
		if expression.Kind == unstable.ArrayTable {
			item := &Node{Kind: Map}
			table.Kind = List
			table.Items = append(table.Items, item)
			table = item
		}
	}
	if err := parser.Error(); err != nil {
		return nil, tomlError(err)
	}
	if len(root.Fields) == 0 {
		return &Node{}, nil
	}
	return root, nil
}

func tomlError(err error) *Error {
	line := 0
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = located.Position()
	}
	reason := tomlQuotation.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "")
	return &Error{Line: line, Reason: "is not valid TOML: " + strings.Join(strings.Fields(reason), " ") +
		"; give each key once, and put text, durations and sizes in quotes"}
}

type tomlReader struct {
	ends     lineEnds
	children map[tomlKey]*Node
}

type tomlKey struct {
	parent *Node
	name   string
}

// descend returns the node that the dotted key of expression names, and makes it if need be.
func (r tomlReader) descend(node *Node, expression *unstable.Node) *Node {
	for parts := expression.Key(); parts.Next(); {
		if node.Kind == List {
			node = node.Items[len(node.Items)-1]
		}
		key := tomlKey{node, string(parts.Node().Data)}
		if r.children[key] == nil {
			r.children[key] = &Node{Kind: Map}
			node.Fields = append(node.Fields, Field{key.name, r.ends.line(int(parts.Node().Raw.Offset)), r.children[key]})
		}
		node = r.children[key]
	}
	return node
}

func (r tomlReader) fill(node *Node, value *unstable.Node) {
	switch value.Kind {
	case unstable.Array:
		node.Kind = List
		for items := value.Children(); items.Next(); {
			item := &Node{Kind: Map}
			r.fill(item, items.Node())
			node.Items = append(node.Items, item)
		}
	case unstable.InlineTable:
		for pairs := value.Children(); pairs.Next(); {
			r.fill(r.descend(node, pairs.Node()), pairs.Node().Value())
		}
	default:
		node.Kind, node.Text = Scalar, string(value.Data)
	}
}
