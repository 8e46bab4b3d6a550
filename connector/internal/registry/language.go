package registry

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/pretty"
)

// language is what a schema is written in, as Confluent's API spells it.
type language string

const (
	avroLanguage     language = "AVRO"
	protobufLanguage language = "PROTOBUF"
	jsonLanguage     language = "JSON"
	// avroOrJSON is a schema that is valid in both languages, such as {"type":"string"}.
	avroOrJSON language = "AVRO or JSON"
)

// languageOf infers the language from the schema's text, because Apicurio's own API does not report it for an ID.
func languageOf(text string) language {
	var tree any
	if json.Unmarshal(pretty.Spec([]byte(text)), &tree) != nil {
		return protobufLanguage
	}
	return languageOfNode(tree)
}

func languageOfNode(node any) language {
	switch node := node.(type) {
	case string:
		return avroLanguage
	case []any: // a union, or the items of a tuple
		for _, item := range node {
			if found := languageOfNode(item); found != avroOrJSON {
				return found
			}
		}
		return avroOrJSON
	case map[string]any:
		switch kind, _ := node["type"].(string); {
		case node["$schema"] != nil, slices.Contains([]string{"", "object", "integer", "number"}, kind):
			return jsonLanguage
		case kind == "array":
			return languageOfNode(node["items"])
		case slices.Contains([]string{"string", "boolean", "null"}, kind):
			return avroOrJSON
		}
		return avroLanguage
	}
	return jsonLanguage
}

// compileAvroOrJSON chooses the language for each record. If the ID is in a header, Apicurio's Avro serializer also
// writes an encoding header, and its JSON serializer does not. If the ID is in a prefix, the payload must be valid in
// only one of the two.
func compileAvroOrJSON(text string, references []namedSchema) decodeFunc {
	decodeAvro, err := compileAvro(text, references)
	if err != nil {
		return decodeJSON // it is not Avro, then
	}
	return func(f framed) ([]byte, error) {
		switch {
		case f.avroEncoding != "":
			return decodeAvro(f)
		case f.inHeader:
			return decodeJSON(f)
		}
		asJSON, notJSON := decodeJSON(f)
		asAvro, notAvro := decodeAvro(f)
		switch {
		case notJSON != nil:
			return asAvro, notAvro
		case notAvro != nil:
			return asJSON, nil
		}
		return nil, &Error{Cause: "the schema and the bytes could both be Avro or JSON; have the producer put the schema's ID in a header"}
	}
}
