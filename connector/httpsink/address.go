package httpsink

import (
	"errors"
	"fmt"
	"net/url"
	"slices"

	"reseek/config"
	"reseek/connector/httpsink/internal/percent"
	"reseek/connector/internal/fill"
)

// address is one version of http.url. It never changes once built.
type address struct {
	text        string
	base        *url.URL // without the user
	basic       []string // the Authorization header that the URL's user stands for, if it has one
	path, query []config.TemplatePart
	fixed       bool // the URL has no placeholder
}

func newAddress(text string) (*address, error) {
	parsed, err := config.ParseURL(text)
	if err != nil {
		return nil, fmt.Errorf("http.url is not an HTTP URL: it %w", err)
	}
	a := &address{text: text, base: parsed.Base, path: parsed.Path, query: parsed.Query}
	a.fixed = !slices.ContainsFunc(slices.Concat(a.path, a.query), config.TemplatePart.IsPlaceholder)
	if user := a.base.User; user != nil {
		password, _ := user.Password()
		a.basic = []string{basicAuth(user.Username(), password)}
		a.base.User = nil
	}
	// If a path has any of these characters unescaped, net/url encodes the whole path again, and a %2F from a record
	// would go out as a slash.
	for i, part := range a.path {
		if !part.IsPlaceholder() {
			a.path[i].Text = percent.Printable(part.Text, "\"<>\\^`{|}")
		}
	}
	return a, nil
}

// fill returns the URL for a record.
func (a *address) fill(record *fill.Record) (*url.URL, error) {
	if a.fixed {
		return a.base, nil
	}
	filled := *a.base
	var err error
	filled.RawPath, err = fillPath(a.path, record, unchanged)
	if err != nil {
		return nil, err
	}
	filled.Path, err = url.PathUnescape(filled.RawPath)
	if err != nil {
		return nil, errors.New("the path is malformed")
	}
	filled.RawQuery, err = fillQuery(a.query, record, unchanged)
	return &filled, err
}
