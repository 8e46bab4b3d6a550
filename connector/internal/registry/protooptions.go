package registry

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// The options without which a file would mean something else, or not compile.
var neededOptions = []string{"allow_alias", "default", "features", "json_name", "map_entry", "message_set_wire_format"}

// dropIdleOptions removes all other options from a file's descriptor, or a part of it. Registries do not look up
// what an option means, so they hold schemas that use one and do not import its file, which a compiler refuses.
func dropIdleOptions(part protoreflect.Message) {
	part.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if field.Name() != "uninterpreted_option" {
			for _, inner := range messagesIn(field, value) {
				dropIdleOptions(inner)
			}
			return true
		}
		options, kept := value.List(), 0
		for i := range options.Len() {
			if isNeeded(options.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption)) {
				options.Set(kept, options.Get(i))
				kept++
			}
		}
		options.Truncate(kept)
		return true
	})
}

func isNeeded(option *descriptorpb.UninterpretedOption) bool {
	name := option.GetName()
	isCustom := slices.ContainsFunc(name, (*descriptorpb.UninterpretedOption_NamePart).GetIsExtension)
	return len(name) > 0 && !isCustom && slices.Contains(neededOptions, name[0].GetNamePart())
}

// adoptMapEntries accepts a map written as a nested message with "option map_entry = true".
// A schema that was registered from a descriptor can have that form, which compilers refuse.
func adoptMapEntries(messages []*descriptorpb.DescriptorProto) {
	for _, message := range messages {
		adoptMapEntries(message.GetNestedType())
		options := message.GetOptions()
		for i, option := range options.GetUninterpretedOption() {
			if name := option.GetName(); len(name) == 1 && name[0].GetNamePart() == "map_entry" && !name[0].GetIsExtension() {
				options.MapEntry = new(option.GetIdentifierValue() == "true")
				options.UninterpretedOption = slices.Delete(options.UninterpretedOption, i, i+1)
				break
			}
		}
	}
}
