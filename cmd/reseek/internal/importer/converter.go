package importer

import (
	"fmt"
	"strings"
)

// dataFormat is how a converter reads bytes.
type dataFormat int

const (
	unknown dataFormat = iota
	plainText
	rawBytes
	bareJSON       // JSON with no schema
	envelopedJSON  // JSON with the fields schema and payload
	registrySchema // Avro, Protobuf or JSON with a schema in a registry
)

// isJSON reports whether Connect saw fields, which reseek has as JSON.
func (r dataFormat) isJSON() bool { return r >= bareJSON }

// formatOf returns the format that the converter under key reads. key is value.converter or key.converter.
func (d *draft) formatOf(key string) dataFormat {
	class := d.text(key)
	if vendor := strings.HasPrefix(class, "io.confluent.") || strings.HasPrefix(class, "org.apache.kafka."); !vendor && strings.Contains(class, ".") {
		return unknown
	}
	switch strings.TrimSuffix(class[strings.LastIndex(class, ".")+1:], "Converter") {
	case "String":
		return plainText
	case "ByteArray":
		return rawBytes
	case "Avro", "Protobuf", "JsonSchema":
		return registrySchema
	case "Json":
		if d.readChoice(key+".schemas.enable", "true", "false") == "false" {
			return bareJSON
		}
		if d.text(key+".schema.content") == "" { // with it, values have a schema and no envelope
			return envelopedJSON
		}
	}
	return unknown
}

const valueConverter, keyConverter = "value.converter", "key.converter"

// carryConverters carries over the value's converter, and the key's if the request uses the key.
func (d *draft) carryConverters(usesKey bool) {
	var decoded []string
	d.carryValueConverter()
	if d.formatOf(valueConverter) == registrySchema {
		decoded = append(decoded, "value")
	}
	d.carryKeyConverter(usesKey)
	if usesKey && d.formatOf(keyConverter) == registrySchema {
		decoded = append(decoded, "key")
	}
	if decoded != nil {
		d.carryRegistry(decoded)
	}
}

const ownJSONForm = "reseek has its own JSON form, notably for decimals, times and unions; see docs/mapping.md."

func workersConverter(part string) string {
	return fmt.Sprintf("There is no %s.converter, so the worker's applied. reseek takes the %[1]s byte for byte: "+
		"if that converter reads JSON or uses a registry, add it to the input and import again.", part)
}

func (d *draft) carryValueConverter() {
	keys := []string{valueConverter, valueConverter + ".schemas.enable"}
	switch format := d.formatOf(valueConverter); {
	case d.text(valueConverter) == "":
		d.note(differs, workersConverter("value"), keys...)
	case format == unknown:
		d.note(notCarried, "reseek cannot read values this way, and as Kafka holds them they may be unreadable or have more fields.", d.unhandledKeys(valueConverter)...)
		d.askUser("mapping.converter", "none, if the target may get the values as Kafka holds them or schema_registry decodes them; or json", valueConverter)
	case format == registrySchema && strings.HasSuffix(d.text(valueConverter), "JsonSchemaConverter"):
		d.note(notCarried, "Connect left out the properties that a value's schema does not list, and reseek sends them.", keys...)
		d.askUser("mapping.converter", "json, if the values have no unlisted properties or the target may get them", valueConverter)
	case format == registrySchema:
		d.set("mapping.converter", "json") // so that a decoded null is a null value, as in Connect
		d.note(differs, ownJSONForm, keys...)
	case format == bareJSON:
		d.set("mapping.converter", "json", keys...)
	case format == envelopedJSON:
		d.set("mapping.converter", "json_with_schema", keys...)
		d.note(differs, "A field that is not of its schema's type makes the record invalid, where Connect put 0, false or null.", keys...)
		d.noteIfGiven(differs, "A null field always gets its schema's default.", valueConverter+".replace.null.with.default")
	default:
		d.note(notNeeded, "reseek takes the value byte for byte.", keys...)
	}
}

func (d *draft) carryKeyConverter(usesKey bool) {
	keys := []string{keyConverter, keyConverter + ".schemas.enable"}
	if !usesKey {
		d.noteIfGiven(notNeeded, "The request does not depend on the key, so a record is sent even if this could not read it.", d.unhandledKeys(keyConverter)...)
		return
	}
	switch format := d.formatOf(keyConverter); {
	case d.text(keyConverter) == "":
		d.note(differs, workersConverter("key"), keys...)
	case format == unknown:
		d.note(notCarried, "reseek has no such converter, and takes the key byte for byte.", d.unhandledKeys(keyConverter)...)
	case format == registrySchema:
		d.note(differs, ownJSONForm, keys...)
	case format == envelopedJSON:
		d.note(differs, "Only the key's payload is used, as it is written: its schema's defaults and logical types are not applied.", keys...)
	case format == bareJSON:
		d.note(differs, "{key} is the key byte for byte, so one that is a JSON string keeps its quotes.", keys...)
	default:
		d.note(notNeeded, "reseek takes the key byte for byte.", keys...)
	}
}
