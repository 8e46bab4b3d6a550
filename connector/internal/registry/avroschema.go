package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/pretty"
)

// avroReducer cuts schemas down to the parts that affect decoding, and reads them as Avro's Java library does.
// Registries check schemas with that library, and it ignores much that reseek's parser would refuse or obey: defaults
// of the wrong type, comments, and a logical type that is invalid or misplaced.
type avroReducer struct {
	outlines map[string]map[string]any // each named type so far, by its full name, to compare with any second definition
	// isOutlining makes the reducer write each named type inside a definition as its name alone. The result is an outline.
	isOutlining bool
	conflict    error
}

// contentKeys has the attribute that each kind of complex type must have.
var contentKeys = map[string]string{"record": "fields", "error": "fields", "enum": "symbols", "fixed": "size", "array": "items", "map": "values"}

// reduce returns a schema's reduced text. Call it for the schemas that this one refers to first.
func (r *avroReducer) reduce(text string) (string, error) {
	var tree any
	if err := json.Unmarshal(pretty.Spec([]byte(text)), &tree); err != nil {
		return "", err
	}
	reduced, _ := json.Marshal(r.reduceNode(tree, "")) // it came from JSON
	return string(reduced), r.conflict
}

// reduceNode reduces one node of a schema. It leaves a malformed node as it is, for the parser to refuse.
func (r *avroReducer) reduceNode(node any, namespace string) any {
	switch node := node.(type) {
	case string:
		if r.isOutlining {
			return fullName(node, namespace)
		}
	case []any:
		branches := make([]any, len(node))
		for i, branch := range node {
			branches[i] = r.reduceNode(branch, namespace)
		}
		return branches
	case map[string]any:
		switch kind := complexKind(node); kind {
		case "":
			return withLogicalType(map[string]any{"type": r.reduceNode(node["type"], namespace)}, node)
		case "array", "map":
			return map[string]any{"type": kind, contentKeys[kind]: r.reduceNode(node[contentKeys[kind]], namespace)}
		default:
			return r.reduceNamed(node, namespace)
		}
	}
	return node
}

// complexKind returns "" unless node defines a complex type.
func complexKind(node map[string]any) string {
	kind, _ := node["type"].(string)
	if key, ok := contentKeys[kind]; ok && node[key] != nil {
		return kind
	}
	return ""
}

// reduceNamed returns a named type's definition the first time that the type is defined, and its name after that.
func (r *avroReducer) reduceNamed(node map[string]any, namespace string) any {
	if own, ok := node["namespace"].(string); ok {
		namespace = own
	}
	name, _ := node["name"].(string)
	name = fullName(name, namespace)
	if r.isOutlining {
		return name
	}
	outline := (&avroReducer{isOutlining: true}).reduceDefinition(node, name)
	earlier, isRepeated := r.outlines[name]
	r.outlines[name] = outline
	definition := r.reduceDefinition(node, name)
	if !isRepeated {
		return definition
	}
	if !reflect.DeepEqual(earlier, outline) {
		r.conflict = cmp.Or(r.conflict, fmt.Errorf("%s is defined twice, in different ways", name))
	}
	return name
}

func (r *avroReducer) reduceDefinition(node map[string]any, name string) map[string]any {
	kind := complexKind(node)
	namespace := name[:max(strings.LastIndex(name, "."), 0)]
	content := node[contentKeys[kind]]
	if fields, ok := content.([]any); ok && contentKeys[kind] == "fields" {
		reduced := make([]any, len(fields))
		for i, field := range fields {
			reduced[i] = r.reduceField(field, namespace)
		}
		content = reduced
	}
	return withLogicalType(map[string]any{"type": kind, "name": name, "namespace": namespace, contentKeys[kind]: content}, node)
}

func (r *avroReducer) reduceField(node any, namespace string) any {
	field, ok := node.(map[string]any)
	if !ok {
		return node
	}
	schema := field["type"]
	if complexKind(field) != "" { // some Go libraries let a field be its own type
		schema = field
	}
	return map[string]any{"name": field["name"], "type": r.reduceNode(schema, namespace)}
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

// withLogicalType copies node's logical type to reduced, if it is valid. The parser itself ignores a logical type that
// is on the wrong underlying type.
func withLogicalType(reduced, node map[string]any) map[string]any {
	const maxPrecision = 1 << 16 // the parser's limit; a value's digits do not depend on it
	switch name, _ := node["logicalType"].(string); {
	case name == "decimal":
		if precision, scale, ok := decimalParameters(node); ok {
			reduced["logicalType"] = name
			reduced["precision"] = min(precision, maxPrecision)
			reduced["scale"] = scale
		}
	case slices.Contains(logicalTypes, name):
		reduced["logicalType"] = name
	}
	return reduced
}

func decimalParameters(node map[string]any) (precision, scale float64, ok bool) {
	precision, _ = node["precision"].(float64)
	scale, isNumber := node["scale"].(float64)
	if !isNumber && node["scale"] != nil {
		return 0, 0, false
	}
	capacity := float64(math.MaxInt32)
	if size, isSized := node["size"].(float64); isSized && node["type"] == "fixed" {
		capacity = math.Floor(math.Log10(2) * (8*size - 1))
	}
	areWhole := precision == math.Trunc(precision) && scale == math.Trunc(scale)
	return precision, scale, areWhole && precision >= 1 && precision <= capacity && scale >= 0 && scale <= precision
}
