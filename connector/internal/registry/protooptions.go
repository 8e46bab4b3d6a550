package registry

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// The options without which a file would mean something else, or not compile.
var neededOptions = []string{"allow_alias", "default", "features", "json_name", "map_entry", "message_set_wire_format"}

// removeUnneededOptions removes all other options from a file's descriptor, or from a part of it. Registries do not
// resolve options, so they accept a schema that uses an option without importing its file. The compiler would refuse
// that schema.
func removeUnneededOptions(part protoreflect.Message) {
	part.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if field.Name() != "uninterpreted_option" {
			for _, inner := range messagesIn(field, value) {
				removeUnneededOptions(inner)
			}
			return true
		}
		options, needed := value.List(), 0
		for i := range options.Len() {
			if isNeeded(options.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption)) {
				options.Set(needed, options.Get(i))
				needed++
			}
		}
		options.Truncate(needed)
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
