package registry

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// rootFile names the schema that a record points to, which has no name of its own.
const rootFile = "(schema)"

func compileProtobuf(text string, references []namedSchema) (decodeFunc, error) {
	texts := protoTexts{}
	for _, file := range slices.Concat(confluentImports, references, []namedSchema{{rootFile, text}}) {
		texts[file.name] = file.text
	}
	compiler := protocompile.Compiler{Resolver: texts}
	results, err := compiler.Compile(context.Background(), rootFile)
	if err != nil {
		return nil, err
	}
	files := new(protoregistry.Files)
	register(files, results[0])
	for _, path := range wellKnownFiles { // an Any may hold one that the schema does not import
		register(files, googleImport(path))
	}
	file := fileOfMessages(results[0])
	outline, err := texts.outline(file.Path())
	if err != nil {
		return nil, err
	}
	return (&protoReader{file: file, outline: outline, types: dynamicpb.NewTypes(files)}).decode, nil
}

// fileOfMessages returns file, unless it has no messages and only re-exports one other file with "import public". Then
// it returns that file.
func fileOfMessages(file protoreflect.FileDescriptor) protoreflect.FileDescriptor {
	var public []protoreflect.FileDescriptor
	for i := range file.Imports().Len() {
		if imported := file.Imports().Get(i); imported.IsPublic {
			public = append(public, imported.FileDescriptor)
		}
	}
	if file.Messages().Len() > 0 || len(public) != 1 {
		return file
	}
	return fileOfMessages(public[0])
}

// protoTexts has the files that a schema may import, by their paths.
type protoTexts map[string]string

func (t protoTexts) FindFileByPath(path string) (protocompile.SearchResult, error) {
	// Google's own files come first: JSON has special forms for their messages.
	if builtIn := googleImport(path); builtIn != nil {
		return protocompile.SearchResult{Desc: builtIn}, nil
	}
	text, registered := t[path]
	if !registered {
		return protocompile.SearchResult{}, errors.New("the schema has no reference named " + path)
	}
	file, _, err := parseProto(path, text)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	removeUnneededOptions(file.ProtoReflect())
	adoptMapEntries(file.GetMessageType())
	return protocompile.SearchResult{Proto: file}, nil
}

func (t protoTexts) outline(path string) ([]declaration, error) {
	if builtIn := googleImport(path); builtIn != nil {
		return declared(protodesc.ToFileDescriptorProto(builtIn).GetMessageType(), true), nil
	}
	file, isDescriptor, err := parseProto(path, t[path])
	return declared(file.GetMessageType(), isDescriptor), err
}

// parseProto takes the text of a .proto file, or a descriptor, as it is or in base64: some registries return what they were given.
func parseProto(name, text string) (file *descriptorpb.FileDescriptorProto, isDescriptor bool, err error) {
	file, err = parseProtoText(name, text)
	if err == nil {
		return file, false, nil
	}
	serialized, notBase64 := base64.StdEncoding.DecodeString(text)
	if notBase64 != nil {
		serialized = []byte(text)
	}
	file = new(descriptorpb.FileDescriptorProto)
	if proto.Unmarshal(serialized, file) != nil || len(file.GetMessageType())+len(file.GetEnumType())+len(file.GetDependency()) == 0 {
		return nil, false, err
	}
	file.Name = &name // importers know it by the reference's name
	nameFieldsForJSON(file.GetMessageType())
	return file, true, nil
}

// nameFieldsForJSON gives each field a JSON name, which generated code leaves out of a descriptor and the compiler
// requires. The decoder does not use these names.
func nameFieldsForJSON(messages []*descriptorpb.DescriptorProto) {
	for _, message := range messages {
		nameFieldsForJSON(message.GetNestedType())
		for _, field := range message.GetField() {
			field.JsonName = field.Name
		}
	}
}

// parseProtoText leaves out the checks of style and syntax level, which the registry's parser does not make either.
func parseProtoText(name, text string) (*descriptorpb.FileDescriptorProto, error) {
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

// declaration is a message that the schema declares explicitly. A record's indexes count only these. A descriptor
// declares the entry types of its map fields, whereas a .proto text leaves them to the compiler.
type declaration struct {
	name   protoreflect.Name
	nested []declaration
}

func declared(messages []*descriptorpb.DescriptorProto, isDescriptor bool) (outline []declaration) {
	for _, message := range messages {
		if isDescriptor || !message.GetOptions().GetMapEntry() {
			outline = append(outline, declaration{protoreflect.Name(message.GetName()), declared(message.GetNestedType(), isDescriptor)})
		}
	}
	return outline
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
