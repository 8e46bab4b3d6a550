package registry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

const (
	maxMessageDepth = 100 // as in Protobuf's Java and C++ readers
	anyName         = "google.protobuf.Any"
	valueName       = "google.protobuf.Value"
	decimalName     = "confluent.type.Decimal"
)

// protoReader decodes the messages of one file.
type protoReader struct {
	file    protoreflect.FileDescriptor
	outline []declaration
	types   *dynamicpb.Types
}

func (r *protoReader) decode(f framed) ([]byte, error) {
	descriptor, payload, err := r.findMessage(f)
	if err != nil {
		return nil, err
	}
	text, err := r.asJSON(descriptor, payload)
	if err != nil || f.typeField == "" {
		return text, err
	}
	return withTypeName(text, f.typeField, descriptor)
}

// withTypeName adds the message's type name to its JSON. Google's well-known types have JSON forms of their own, and
// are left alone.
func withTypeName(text []byte, field string, descriptor protoreflect.MessageDescriptor) ([]byte, error) {
	switch {
	case text[0] != '{', descriptor.ParentFile().Package() == "google.protobuf":
		return text, nil
	case descriptor.Fields().ByTextName(field) != nil:
		return nil, typeFieldTaken(string(descriptor.FullName()))
	}
	named, err := marshal(map[string]protoreflect.FullName{field: descriptor.FullName()})
	if err != nil || string(text) == "{}" {
		return named, err
	}
	return slices.Concat(named[:len(named)-1], []byte(","), text[1:]), nil
}

func (r *protoReader) asJSON(descriptor protoreflect.MessageDescriptor, payload []byte) ([]byte, error) {
	s := messageChecker{types: r.types, bytesLeft: maxDecoded}
	message, err := s.read(descriptor, payload, 0)
	if err != nil {
		return nil, err
	}
	text, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true, Resolver: r.types}.Marshal(message)
	if err != nil {
		return nil, err
	}
	if s.hasDecimal {
		return withDecimals(message, text)
	}
	var compact bytes.Buffer // protojson varies its spaces from build to build, on purpose
	err = json.Compact(&compact, text)
	return compact.Bytes(), err
}

// messageChecker walks a message before it is written as JSON, and refuses one that would be too large or too deep.
// JSON can be far larger than the bytes: every empty message gains its fields, and every Any is unpacked with no limit
// on depth.
//
// It also sets each google.protobuf.Value that has no kind to null, as Java's and Python's JSON do.
type messageChecker struct {
	types      *dynamicpb.Types
	bytesLeft  int // of maxDecoded
	hasDecimal bool
	nullsMade  int
}

func (s *messageChecker) read(descriptor protoreflect.MessageDescriptor, payload []byte, depth int) (*dynamicpb.Message, error) {
	s.bytesLeft -= len(payload)
	message := dynamicpb.NewMessage(descriptor)
	options := proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: maxMessageDepth, Resolver: s.types}
	if err := options.Unmarshal(payload, message); err != nil {
		return nil, err
	}
	return message, s.walk(message, depth)
}

func (s *messageChecker) walk(message protoreflect.Message, depth int) (err error) {
	descriptor := message.Descriptor()
	fields := descriptor.Fields()
	s.bytesLeft -= objectCost
	for i := range fields.Len() {
		if field := fields.Get(i); !field.HasPresence() {
			s.bytesLeft -= len(field.Name()) + len(`"":false,`)
		}
	}
	s.hasDecimal = s.hasDecimal || descriptor.FullName() == decimalName
	switch {
	case s.bytesLeft < 0:
		return errTooLarge
	case depth > maxMessageDepth:
		return fmt.Errorf("messages are nested more than %d deep", maxMessageDepth)
	case descriptor.FullName() == anyName && message.Has(fields.ByNumber(1)):
		url := message.Get(fields.ByNumber(1)).String()
		packed, err := s.types.FindMessageByURL(url)
		if err != nil {
			return fmt.Errorf("an Any holds %q, which the schema neither defines nor imports", url)
		}
		return s.walkPacked(message, packed.Descriptor(), depth+1)
	case descriptor.FullName() == valueName && message.WhichOneof(descriptor.Oneofs().ByName("kind")) == nil:
		message.Set(fields.ByName("null_value"), protoreflect.ValueOfEnum(0))
		s.nullsMade++
	}
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if field.IsList() && field.Enum() != nil { // each takes one byte in Protobuf, but a whole name in JSON
			s.bytesLeft -= valueCost * value.List().Len()
		}
		for _, inner := range messagesIn(field, value) {
			err = s.walk(inner, depth+1)
			if err != nil {
				break
			}
		}
		return err == nil
	})
	if err == nil && s.bytesLeft < 0 {
		return errTooLarge
	}
	return err
}

// walkPacked walks the message that an Any holds, and packs the message again if the walk changed it.
func (s *messageChecker) walkPacked(holder protoreflect.Message, descriptor protoreflect.MessageDescriptor, depth int) error {
	content := holder.Descriptor().Fields().ByNumber(2)
	before := s.nullsMade
	message, err := s.read(descriptor, holder.Get(content).Bytes(), depth)
	if err != nil || s.nullsMade == before {
		return err
	}
	packed, err := proto.Marshal(message)
	holder.Set(content, protoreflect.ValueOfBytes(packed))
	return err
}

// messagesIn yields the messages of a field, each with its index in a list, its key in a map, or nil.
func messagesIn(field protoreflect.FieldDescriptor, value protoreflect.Value) iter.Seq2[any, protoreflect.Message] {
	return func(yield func(any, protoreflect.Message) bool) {
		switch {
		case field.Message() == nil, field.IsMap() && field.MapValue().Message() == nil:
		case field.IsMap():
			value.Map().Range(func(key protoreflect.MapKey, item protoreflect.Value) bool {
				return yield(key.String(), item.Message())
			})
		case field.IsList():
			list := value.List()
			for i := range list.Len() {
				if !yield(i, list.Get(i).Message()) {
					return
				}
			}
		default:
			yield(nil, value.Message())
		}
	}
}

// withDecimals rewrites the JSON of a message with a number for each of Confluent's decimals.
func withDecimals(message protoreflect.Message, text []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	tree, err := replaceDecimals(message, tree)
	if err != nil {
		return nil, err
	}
	return marshal(tree)
}

func replaceDecimals(message protoreflect.Message, tree any) (_ any, err error) {
	descriptor := message.Descriptor()
	if descriptor.FullName() == decimalName {
		fields := descriptor.Fields()
		return formatDecimal(message.Get(fields.ByName("value")).Bytes(), message.Get(fields.ByName("scale")).Int())
	}
	object, ok := tree.(map[string]any)
	if !ok || descriptor.ParentFile().Package() == "google.protobuf" { // whose JSON does not follow their fields
		return tree, nil
	}
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		name := field.TextName()
		for place, inner := range messagesIn(field, value) {
			switch place := place.(type) {
			case int:
				list := object[name].([]any)
				list[place], err = replaceDecimals(inner, list[place])
			case string:
				entries := object[name].(map[string]any)
				entries[place], err = replaceDecimals(inner, entries[place])
			default:
				object[name], err = replaceDecimals(inner, object[name])
			}
			if err != nil {
				break
			}
		}
		return err == nil
	})
	return object, err
}
