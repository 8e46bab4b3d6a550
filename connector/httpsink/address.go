package httpsink

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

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
	fixed       bool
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
	// Given a path with any of these, net/url would encode it afresh, and a record's %2F would go out as a slash.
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
	if filled.RawPath, err = fillPath(a.path, record); err != nil {
		return nil, err
	}
	if filled.Path, err = url.PathUnescape(filled.RawPath); err != nil {
		return nil, errors.New("the path is malformed")
	}
	filled.RawQuery, err = record.Render(config.Template{Parts: a.query}, percent.Encode)
	return &filled, err
}

// fillPath judges whole segments, since harmless texts can add up to "..".
func fillPath(parts []config.TemplatePart, record *fill.Record) (string, error) {
	var path string
	var last *config.TemplatePart // the placeholder in the segment that is still open
	closeSegment := func(rest string) error {
		if last != nil && leavesItsPlace(path[strings.LastIndexByte(path, '/')+1:]+rest) {
			return errors.New(last.Name() + ` would make a path segment that is empty, "." or ".."`)
		}
		last = nil
		return nil
	}
	for i, part := range parts {
		text, err := record.Text(part)
		if part.IsPlaceholder() {
			last, text = &parts[i], percent.Encode(text)
		} else if rest, _, ends := strings.Cut(text, "/"); ends {
			err = closeSegment(rest)
		}
		if err != nil {
			return "", err
		}
		path += text
	}
	return path, closeSegment("")
}

// leavesItsPlace reports whether a server could resolve an escaped segment to its folder or above.
// Some decode before they split, take a backslash for a slash, or end a segment at a semicolon or NUL.
func leavesItsPlace(segment string) bool {
	decoded, err := url.PathUnescape(segment)
	if err != nil {
		return true
	}
	for piece := range strings.SplitSeq(strings.ReplaceAll(decoded, `\`, "/"), "/") {
		if end := strings.IndexAny(piece, ";\x00"); end >= 0 {
			piece = piece[:end]
		}
		if piece == "" || piece == "." || piece == ".." {
			return true
		}
	}
	return false
}
