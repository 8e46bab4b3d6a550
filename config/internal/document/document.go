// Package document reads a YAML, JSON or TOML file into one kind of tree.
//
// Values keep the text that was typed. The formats' own typing would turn 0123 into
// 83 and 1.10 into 1.1 before anyone knew whether the setting is a number.
// No error quotes a value, since any of them may be a credential.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Kind is the shape of a Node.
type Kind int

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a value in a file.
type Node struct {
	Kind   Kind
	Text   string  // of a Scalar
	Items  []*Node // of a List
	Fields []Field // of a Map, in file order, repeated keys included
}

// Field is a key of a map and its value.
type Field struct {
	Key   string
	Line  int
	Value *Node
}

// Error is a reason why a file cannot be read.
type Error struct {
	Line   int // 0 if unknown
	Reason string
	cause  error // from the library, if a caller can act on it
}

func (e *Error) Error() string { return e.Reason }

func (e *Error) Unwrap() error { return e.cause }

// Limits bounds what one kind of file may cost to read.
type Limits struct {
	Kind   string // as in "a config file"
	MiB    int
	Values int // once YAML's aliases are expanded; a few lines of them can stand for billions
}

var configLimits = Limits{Kind: "a config file", MiB: 1, Values: 200_000}

func (l Limits) bytes() int64 { return int64(l.MiB) << 20 }

var errNoFormat = errors.New("the name does not tell the format; end it with .yaml, .yml, .json or .toml")

// Read parses the file at path in the format that its extension names. An empty file is Null.
func Read(path string) (*Node, error) {
	data, err := configLimits.Load(path)
	if err != nil {
		return nil, err
	}
	return configLimits.Parse(path, data)
}

// Load returns the text of the file at path as UTF-8, with LF line ends.
func (l Limits) Load(path string) ([]byte, error) {
	data, err := readBounded(path, l.bytes())
	switch {
	case err != nil:
		return nil, unreadable(err)
	case !HasFormat(path):
		return nil, errNoFormat
	case int64(len(data)) > l.bytes():
		return nil, fmt.Errorf("is larger than %d MiB, the limit for %s; check that it is the right file", l.MiB, l.Kind)
	}
	return Decode(data)
}

// HasFormat reports whether the extension of path names a format.
func HasFormat(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".toml"}, extension(path))
}

// ParseText parses YAML, and so JSON too, that is not in a file.
func ParseText(text string) (*Node, error) {
	data, err := Decode([]byte(text))
	if err != nil {
		return nil, err
	}
	return configLimits.Parse(".yaml", data)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Parse parses data, which Load returned for path, in the format that path's extension names.
func (l Limits) Parse(path string, data []byte) (root *Node, err error) {
	switch extension(path) {
	case ".json":
		root, err = parseJSON(data)
	case ".toml":
		root, err = parseTOML(data)
	default:
		root, err = parseYAML(data, l.Values)
	}
	// The parsers' own messages do not point at this invisible cause.
	if offset := bytes.IndexRune(data, '\u00a0'); err != nil && offset >= 0 {
		err = fmt.Errorf("%w; line %d has a no-break space, which may be the cause", err, findLineEnds(data).line(offset))
	}
	return root, err
}

// ReadBytes returns the content of a small file as it is.
func ReadBytes(path string) ([]byte, error) {
	const maxBytes = 1 << 20
	data, err := readBounded(path, maxBytes)
	if err != nil {
		return nil, unreadable(err)
	}
	if len(data) > maxBytes {
		return nil, errors.New("is larger than 1 MiB; check that it is the right file")
	}
	return data, nil
}

// Text returns a file's content as UTF-8, without the space around it.
func Text(data []byte) (string, error) {
	data, err := Decode(data)
	return string(bytes.TrimSpace(data)), err
}

func unreadable(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot be read: %w; check the path and its permissions", err)
}

// readBounded stops one byte past the limit, so that an endless file is noticed.
func readBounded(path string, maxBytes int64) ([]byte, error) {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}
