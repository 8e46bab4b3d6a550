package httpsink

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"reseek/config"
	"reseek/connector/internal/fill"
	"reseek/connector/sink"
)

// credentialHeaders are hidden even when it is a record that supplies them.
var credentialHeaders = []string{"Authorization", "Cookie"}

// Preview is a request as it would be sent, with a placeholder for each secret.
type Preview struct {
	Method, URL string
	Header      http.Header
	Body        []byte // before any compression
	// Invalid, if set, says why the record makes no request. The other fields are then empty.
	Invalid string
}

// Preview returns the request that d would become, as a batch of one if batches are on. It sends nothing.
func (s *Sink) Preview(d sink.Delivery) Preview {
	if s.rows == nil {
		return s.preview(d)
	}
	e, release, refusal := s.rows.acquire(d.Destination)
	if e == nil {
		return Preview{Invalid: refusal.Cause}
	}
	defer release()
	return e.preview(d)
}

func (e *endpoint) preview(d sink.Delivery) Preview {
	t := e.template
	m, err := t.requestForOne(d)
	if err != nil {
		return Preview{Invalid: err.Error()}
	}
	if e.gzip && len(m.body) > 0 {
		declareGzip(m.request.Header)
	}
	header := m.request.Header
	record := fill.From(d)
	for name := range t.header {
		if !slices.Contains(publicHeaders, name) {
			header.Set(name, redacted)
		}
	}
	for _, h := range t.filledHeaders {
		if !slices.Contains(publicHeaders, h.name) {
			header.Set(h.name, renderMasked(h.template, &record, maskText, h.escape))
		}
	}
	for _, name := range credentialHeaders {
		if header[name] != nil {
			header.Set(name, redacted)
		}
	}
	for _, name := range e.client.authHeaders() {
		header.Set(name, redacted)
	}
	if signer := e.client.credentials.current().hmac; signer != nil {
		signer.preview(header, signingTime())
	}
	header.Set("Host", cmp.Or(m.request.Host, m.request.URL.Host))
	return Preview{Method: m.request.Method, URL: t.currentAddress().masked(&record), Header: header, Body: m.body}
}

// requestForOne returns the request that Deliver would make of d with no other record.
func (t *requestTemplate) requestForOne(d sink.Delivery) (message, error) {
	if !t.batch.On() || t.sendsDelete(d) {
		return t.singleRequest(context.Background(), d)
	}
	batch := []sink.Delivery{d}
	outcomes := make([]sink.Outcome, 1)
	for _, g := range t.groupByRequest(batch, outcomes) {
		if m, included := t.batchRequest(context.Background(), g, batch, outcomes); len(included) > 0 {
			return m, nil
		}
	}
	return message{}, errors.New(outcomes[0].Cause)
}

// renderMasked fills a template, with mask applied to its literal text. The caller has already filled it from this
// record without an error.
func renderMasked(t config.Template, record *fill.Record, mask literalMask, escape func(string) string) string {
	t.Parts = slices.Clone(t.Parts)
	for i, part := range t.Parts {
		if !part.IsPlaceholder() {
			t.Parts[i].Text = mask(part.Text, i < len(t.Parts)-1)
		}
	}
	text, _ := record.Render(t, escape)
	return text
}

// masked returns the record's URL with secrets hidden. The caller has already filled it from this record without an error.
func (a *address) masked(record *fill.Record) string {
	path, _ := fillPath(a.path, record, maskPath)
	url := a.base.Scheme + "://" + a.base.Host + path
	if query, _ := fillQuery(a.query, record, maskQuery); query != "" {
		return url + "?" + query
	}
	return url
}

func maskText(text string, _ bool) string {
	if len(text) < minSecret {
		return text
	}
	return redacted
}

// maskPath hides the parts of a path that are long enough to be a token.
func maskPath(path string, _ bool) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if len(segment) >= minPathSecret {
			segments[i] = redacted
		}
	}
	return strings.Join(segments, "/")
}

// maskQuery hides a query's values.
func maskQuery(query string, beforePlaceholder bool) string {
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		switch name, value, named := strings.Cut(parameter, "="); {
		case parameter == "":
		case beforePlaceholder && i == len(parameters)-1 && named && value == "": // a placeholder gives the value
		case strings.Trim(value, "=") != "":
			parameters[i] = name + "=" + redacted
		default: // with no value, what precedes the = may be a token, and the = its padding
			parameters[i] = redacted
		}
	}
	return strings.Join(parameters, "&")
}
