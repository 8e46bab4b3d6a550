package config

import (
	"reflect"
	"slices"
	"strings"

	"reseek/config/internal/parse"
)

// setting binds a key to the field that it fills.
type setting struct {
	key      string   // levels joined by dots
	fallback string   // the default as a user would type it, or required
	unless   []string // other keys of the same section; if one of them is given, this setting is not required
	meaning  string   // its description in docs/configuration.md
	shape    shape
	names    *naming // the rules for the names, if the shape is mapShape or sectionsShape
	secret   bool    // its value must stay out of errors
	verbatim bool    // the space around its value is part of it
	// store takes a value, one item of a list, or the value of the given name in a map.
	store func(name, text string) error
	// same, if set, reports whether two spellings give one value.
	same func(a, b string) bool
	// fromFile is set if the value can come from a file.
	fromFile *fileBinding
	// section adds the section of the given name, and returns its settings.
	section func(name string) []setting
}

// fileBinding fills a setting with a secret that follows a file.
type fileBinding struct {
	parse func(name, text string) (string, error)
	store func(name string, secret Secret)
	// binary is set if the file may be a key store. parse is then given the store in base64.
	binary bool
}

// required takes the place of a default.
const required = "required"

// shape says what kind of value a setting takes.
type shape int

const (
	scalarShape   shape = iota
	listShape           // of values
	mapShape            // values by a name that the user chooses
	sectionsShape       // sections by a name that the user chooses
)

func (s setting) path() []string { return strings.Split(s.key, ".") }

func (s setting) means(meaning string) setting {
	s.meaning = meaning
	return s
}

func (s setting) untrimmed() setting {
	s.verbatim = true
	return s
}

func (s setting) requiredUnless(keys ...string) setting {
	s.unless = keys
	return s
}

// fileVariant returns the setting, ending in _file, that names a file holding this secret. It stores nothing itself:
// applyFile reads it along with the secret's own key.
func (s setting) fileVariant() setting {
	return setting{key: s.key + "_file", meaning: "File that holds `" + s.path()[len(s.path())-1] + "`."}
}

// under moves settings into the section with the given key.
func under(key string, settings ...setting) []setting {
	for i := range settings {
		settings[i].key = key + "." + settings[i].key
	}
	return settings
}

// scalar binds a single value.
func scalar[T any](key, fallback string, field *T, parser parse.Func[T]) setting {
	return setting{
		key: key, fallback: fallback,
		store: func(_, text string) (err error) {
			*field, err = parser(text)
			return err
		},
		same: func(a, b string) bool {
			x, errX := parser(a)
			y, errY := parser(b)
			return errX == nil && errY == nil && reflect.DeepEqual(x, y)
		},
	}
}

// secret binds a credential. The schema also gives it a key that ends in _file.
func secret(key, fallback string, field *Secret, parser parse.Func[string]) setting {
	return setting{
		key: key, fallback: fallback, secret: true,
		store: func(_, text string) error {
			text, err := parser(text)
			*field = NewSecret(text)
			return err
		},
		fromFile: &fileBinding{
			parse: func(_, text string) (string, error) { return parser(text) },
			store: func(_ string, secret Secret) { *field = secret },
		},
	}
}

// list binds a list, and keeps only the first of repeated items.
func list[T comparable](key, fallback string, field *[]T, parser parse.Func[T]) setting {
	return setting{key: key, fallback: fallback, shape: listShape, store: func(_, text string) error {
		item, err := parser(text)
		if err == nil && !slices.Contains(*field, item) {
			*field = append(*field, item)
		}
		return err
	}}
}

// secrets is a map of values that may each be a credential.
func secrets(key string, names *naming, field *map[string]Secret, parser func(name, text string) (string, error)) setting {
	return setting{key: key, shape: mapShape, names: names, secret: true, store: func(name, text string) error {
		text, err := parser(name, text)
		put(field, name, NewSecret(text))
		return err
	}}
}

// secretFiles is a map of files that each hold a credential.
func secretFiles(key string, names *naming, field *map[string]Secret, parser func(name, text string) (string, error)) setting {
	return setting{key: key, shape: mapShape, names: names, fromFile: &fileBinding{
		parse: parser,
		store: func(name string, secret Secret) { put(field, name, secret) },
	}}
}

func put[T any](field *map[string]T, name string, value T) {
	if *field == nil {
		*field = map[string]T{}
	}
	(*field)[name] = value
}

// sections binds a map of sections, kept in the order of the file. bind gives a new item its name and returns its
// settings, with keys relative to the item.
func sections[T any](key string, field *[]T, bind func(item *T, name string) []setting) setting {
	return setting{key: key, shape: sectionsShape, names: &sectionNames, section: func(name string) []setting {
		var item T
		*field = append(*field, item)
		return bind(&(*field)[len(*field)-1], name)
	}}
}
