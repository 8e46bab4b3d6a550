package registry

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// findMessage returns which of the file's messages a record holds, and that message's bytes.
func (r *protoReader) findMessage(f framed) (protoreflect.MessageDescriptor, []byte, error) {
	if f.address.isApicurioID() {
		return r.findApicurioMessage(f)
	}
	if f.inHeader {
		descriptor, _, err := r.byIndexes(f.headerIndexes)
		return descriptor, f.payload, err
	}
	descriptor, payload, err := r.byIndexes(f.payload)
	if err == nil {
		return descriptor, payload, nil
	}
	if _, _, ok := leadingName(f.payload); ok { // Apicurio's ID can be of either kind, so this may even be the wrong schema
		return nil, nil, &Error{Cause: "it names its Protobuf message as Apicurio's serializers do; set schema_registry.wire_format to the kind of ID that they write"}
	}
	return nil, nil, err
}

func (r *protoReader) byIndexes(b []byte) (descriptor protoreflect.MessageDescriptor, rest []byte, err error) {
	indexes, rest, err := new(sr.ConfluentHeader).DecodeIndex(b, maxMessageDepth)
	if err != nil {
		return nil, nil, errors.New("the message indexes are malformed")
	}
	outline, scope := r.outline, r.file.Messages()
	for _, i := range indexes {
		if i < 0 || i >= len(outline) {
			return nil, nil, fmt.Errorf("the schema has no message at the indexes %v", indexes)
		}
		descriptor = scope.ByName(outline[i].name)
		outline, scope = outline[i].nested, descriptor.Messages()
	}
	return descriptor, rest, nil
}

// findApicurioMessage is findMessage for Apicurio's serializers. Depending on their settings, they write the message's
// name or Confluent's indexes before the message, or neither.
func (r *protoReader) findApicurioMessage(f framed) (protoreflect.MessageDescriptor, []byte, error) {
	messages := r.file.Messages()
	name, payload := protoreflect.Name(f.headerMessage), f.payload
	leading, rest, hasName := leadingName(payload)
	if !hasName && startsWithIndexes(payload) {
		return r.byIndexes(payload)
	}
	if hasName && (name == "" || name == leading) {
		name, payload = leading, rest
	}
	switch {
	case name == "" && messages.Len() == 1:
		return messages.Get(0), payload, nil
	case name == "":
		return nil, nil, errors.New("the record does not say which of the schema's messages it holds")
	case messages.ByName(name) == nil:
		return nil, nil, fmt.Errorf("the schema has no top-level message %q", name)
	}
	return messages.ByName(name), payload, nil
}

// startsWithIndexes recognizes a list of up to three indexes by its first byte, which is their count. A message cannot
// start with such a byte, since that would be a tag for field 0.
func startsWithIndexes(payload []byte) bool { return len(payload) > 0 && payload[0] < 1<<3 }

// leadingName reads what Apicurio puts before a payload: a length, and a message whose field 1 is a name.
func leadingName(payload []byte) (name protoreflect.Name, rest []byte, ok bool) {
	const field1 = 1<<3 | byte(protowire.BytesType)
	message, end := protowire.ConsumeBytes(payload)
	if len(message) == 0 || message[0] != field1 {
		return "", nil, false
	}
	text, n := protowire.ConsumeString(message[1:])
	name = protoreflect.Name(text)
	return name, payload[end:], n == len(message)-1 && name.IsValid()
}
