package config

import (
	"slices"
	"strings"

	"reseek/config/internal/parse"
)

// setting binds a key to the field that it fills.
type setting struct {
	key      string // levels joined by dots
	fallback string // the default as a user would type it, or required
	shape    shape
	secret   bool // its value must stay out of errors
	// store takes a value, one item of a list, or the header of the given name.
	store func(name, text string) error
}

// required takes the place of a default.
const required = "required"

type shape int

const (
	scalarShape shape = iota
	listShape
	headersShape
)

func (s setting) path() []string { return strings.Split(s.key, ".") }

func scalar[T any](key, fallback string, field *T, parser parse.Func[T]) setting {
	return setting{key: key, fallback: fallback, store: func(_, text string) (err error) {
		*field, err = parser(text)
		return err
	}}
}

func secret(key, fallback string, field *Secret, parser parse.Func[string]) setting {
	return setting{key: key, fallback: fallback, secret: true, store: func(_, text string) error {
		text, err := parser(text)
		*field = NewSecret(text)
		return err
	}}
}

// list keeps the first of repeated items.
func list(key, fallback string, field *[]string, parser parse.Func[string]) setting {
	return setting{key: key, fallback: fallback, shape: listShape, store: func(_, text string) error {
		item, err := parser(text)
		if err == nil && !slices.Contains(*field, item) {
			*field = append(*field, item)
		}
		return err
	}}
}

func headers(key string, field *map[string]Secret) setting {
	return setting{key: key, shape: headersShape, secret: true, store: func(name, text string) error {
		text, err := parse.HeaderValue(name, text)
		if *field == nil {
			*field = map[string]Secret{}
		}
		(*field)[name] = NewSecret(text)
		return err
	}}
}
