package registry

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// rootFile names the schema that a record points to, which has no name of its own.
const rootFile = "(schema)"

func compileProtobuf(text string, references []source) (codec, error) {
	texts := map[string]string{}
	for _, file := range slices.Concat(confluentImports, references) {
		texts[file.name] = file.text
	}
	root, err := parseProto(rootFile, text)
	if err != nil {
		return nil, err
	}
	outline := declared(root.GetMessageType())
	compiler := protocompile.Compiler{Resolver: protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		file := root
		if text, registered := texts[path]; path != rootFile {
			// Google's own files come first: JSON has special forms for their messages.
			if builtIn := googleImport(path); builtIn != nil {
				return protocompile.SearchResult{Desc: builtIn}, nil
			} else if !registered {
				return protocompile.SearchResult{}, errors.New("the schema has no reference named " + path)
			}
			var err error
			if file, err = parseProto(path, text); err != nil {
				return protocompile.SearchResult{}, err
			}
		}
		adoptMapEntries(file.GetMessageType())
		return protocompile.SearchResult{Proto: file}, nil
	})}
	compiled, err := compiler.Compile(context.Background(), rootFile)
	if err != nil {
		return nil, err
	}
	files := new(protoregistry.Files)
	register(files, compiled[0])
	for _, path := range wellKnownFiles { // an Any may hold one that the schema does not import
		register(files, googleImport(path))
	}
	return (&protoReader{file: compiled[0], outline: outline, types: dynamicpb.NewTypes(files)}).decode, nil
}

// parseProto leaves out the checks of style and syntax level, which the registry's parser does not make either.
func parseProto(name, text string) (*descriptorpb.FileDescriptorProto, error) {
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(name, strings.NewReader(text), handler)
	if err != nil {
		return nil, err
	}
	result, err := parser.ResultFromAST(tree, false, handler)
	if err != nil {
		return nil, err
	}
	return result.FileDescriptorProto(), nil
}

// declaration is a message that the schema's text spells out. A record's indexes count
// these, and not the entry types that a compiler adds for map fields.
type declaration struct {
	name   protoreflect.Name
	nested []declaration
}

func declared(messages []*descriptorpb.DescriptorProto) (outline []declaration) {
	for _, message := range messages {
		if !message.GetOptions().GetMapEntry() {
			outline = append(outline, declaration{protoreflect.Name(message.GetName()), declared(message.GetNestedType())})
		}
	}
	return outline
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

// register adds a file and all that it imports.
func register(files *protoregistry.Files, file protoreflect.FileDescriptor) {
	if _, err := files.FindFileByPath(file.Path()); err == nil {
		return
	}
	_ = files.RegisterFile(file) // after a clash of names, an Any means the first
	for i := range file.Imports().Len() {
		register(files, file.Imports().Get(i).FileDescriptor)
	}
}
