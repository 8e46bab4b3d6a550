package httpsink

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"reseek/config"
	"reseek/connector/httpsink/internal/percent"
	"reseek/connector/internal/fill"
	"reseek/connector/sink"
)

// requestParts are the parts of a request that templates can fill from a record. Records can share a request only if
// their parts are equal.
type requestParts struct {
	address *address
	method  string
	url     *url.URL
	headers []string // the values of template.filled
}

// key is equal for equal parts. None of them can hold a line break.
func (r requestParts) key() string {
	return r.method + "\n" + r.url.RequestURI() + "\n" + strings.Join(r.headers, "\n")
}

// filledHeader is a configured header that has a placeholder.
type filledHeader struct {
	name     string
	template config.Template
}

// escape keeps a record's text from ending the header, or the parameter or string that it is in.
func (h *filledHeader) escape(text string) string {
	switch {
	case h.template.JSON:
		return strings.ReplaceAll(text, "\x7f", `\u007f`) // the one control character that JSON leaves alone
	case len(h.template.Parts) == 1:
		return headerValue(text)
	default:
		return percent.Printable(text, `%",;\`)
	}
}

// currentAddress returns the parsed URL, and parses it again if http.url_file has changed.
func (t *requestTemplate) currentAddress() *address {
	current := t.address.Load()
	if text := t.url.Reveal(); text != current.text {
		// A file's new text has passed the same parser, so this does not fail.
		if next, err := newAddress(text); err == nil {
			t.address.Store(next)
			return next
		}
	}
	return current
}

// varies reports whether the method, the URL or a header has a placeholder.
func (t *requestTemplate) varies(to *address) bool {
	return !to.fixed || t.method == "" || len(t.filledHeaders) > 0
}

func (t *requestTemplate) sendsDelete(d sink.Delivery) bool {
	return t.deleteNull && d.Record.Value == nil
}

// fillParts fills the templates from d's record. An error quotes nothing of the record.
func (t *requestTemplate) fillParts(to *address, d sink.Delivery) (requestParts, error) {
	parts := requestParts{address: to, method: t.method}
	record := fill.From(d)
	var err error
	parts.url, err = to.fill(&record)
	if err != nil {
		return requestParts{}, fmt.Errorf("http.url: %w", err)
	}
	if t.sendsDelete(d) {
		parts.method = http.MethodDelete
	} else if parts.method == "" {
		parts.method, err = fillMethod(t.methodTemplate, &record)
		if err != nil {
			return requestParts{}, fmt.Errorf("http.method: %w", err)
		}
	}
	for i := range t.filledHeaders {
		h := &t.filledHeaders[i]
		value, err := record.Render(h.template, h.escape)
		if err != nil {
			return requestParts{}, fmt.Errorf("http.headers.%s: %w", h.name, err)
		}
		parts.headers = append(parts.headers, strings.Trim(value, " \t"))
	}
	return parts, nil
}

func fillMethod(template config.Template, record *fill.Record) (string, error) {
	text, err := record.Render(template, nil)
	if err != nil {
		return "", err
	}
	method, err := config.ParseMethod(text)
	if err != nil {
		return "", errors.New("the record gives none of POST, PUT, PATCH, DELETE and GET")
	}
	return method, nil
}
