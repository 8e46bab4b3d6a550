package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

// jsonQuotation is the part of a syntax error that quotes the file.
var jsonQuotation = regexp.MustCompile(` '(\\.[0-9a-f]*|.)'`)

func parseJSON(data []byte) (*Node, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return &Node{}, nil
	}
	ends := findLineEnds(data)
	// Unmarshal limits the nesting and finds text after the value. Reading tokens does neither.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, &Error{
			Line: ends.line(int(syntax.Offset) - 1),
			Reason: fmt.Sprintf("is not valid JSON: %s; check the quotes, commas and brackets "+
				"(JSON has no comments or trailing commas)", jsonQuotation.ReplaceAllString(syntax.Error(), "")),
		}
	}
	r := jsonReader{json.NewDecoder(bytes.NewReader(data)), ends}
	r.tokens.UseNumber()
	return r.value()
}

// jsonReader reads tokens, because decoding into a map keeps only the last of a repeated key.
type jsonReader struct {
	tokens *json.Decoder
	ends   lineEnds
}

func (r jsonReader) value() (*Node, error) {
	token, err := r.tokens.Token()
	switch {
	case err != nil:
		return nil, err
	case token == nil:
		return &Node{}, nil
	case token == json.Delim('['):
		return r.array()
	case token == json.Delim('{'):
		return r.object()
	}
	return &Node{Kind: Scalar, Text: fmt.Sprint(token)}, nil
}

func (r jsonReader) array() (*Node, error) {
	node := &Node{Kind: List}
	for r.tokens.More() {
		item, err := r.value()
		if err != nil {
			return nil, err
		}
		node.Items = append(node.Items, item)
	}
	_, err := r.tokens.Token()
	return node, err
}

func (r jsonReader) object() (*Node, error) {
	node := &Node{Kind: Map}
	for r.tokens.More() {
		key, err := r.value()
		if err != nil {
			return nil, err
		}
		field := Field{Key: key.Text, Line: r.ends.line(int(r.tokens.InputOffset()))}
		field.Value, err = r.value()
		if err != nil {
			return nil, err
		}
		node.Fields = append(node.Fields, field)
	}
	_, err := r.tokens.Token()
	return node, err
}
