package httpsink

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"reseek/connector/sink"
)

// credentialHeaders are hidden even when it is a record that supplies them.
var credentialHeaders = []string{"Authorization", "Cookie"}

// Preview is a request as it would be sent, with a placeholder for each secret.
type Preview struct {
	Method, URL string
	Header      http.Header
	Body        []byte
}

// Preview returns the request that d would become. It sends nothing.
func (s *Sink) Preview(d sink.Delivery) Preview {
	request := s.template.request(context.Background(), d)
	header := request.Header.Clone()
	for name := range header {
		if _, configured := s.template.header[name]; configured && !slices.Contains(publicHeaders, name) || slices.Contains(credentialHeaders, name) {
			header.Set(name, placeholder)
		}
	}
	for _, name := range s.client.authHeaders() {
		header.Set(name, placeholder)
	}
	header.Set("Host", cmp.Or(request.Host, request.URL.Host))
	return Preview{Method: request.Method, URL: maskURL(request.URL), Header: header, Body: d.Record.Value}
}

// maskURL hides the query's values, and the parts of the path that are long enough to be a token.
func maskURL(u *url.URL) string {
	segments := strings.Split(u.EscapedPath(), "/")
	for i, segment := range segments {
		if len(segment) >= minPathSecret {
			segments[i] = placeholder
		}
	}
	masked := u.Scheme + "://" + u.Host + strings.Join(segments, "/")
	if u.RawQuery == "" {
		return masked
	}
	parameters := strings.Split(u.RawQuery, "&")
	for i, parameter := range parameters {
		parameters[i] = placeholder
		// With no value, what precedes the = may be a token, and the = its padding.
		if name, value, _ := strings.Cut(parameter, "="); strings.Trim(value, "=") != "" {
			parameters[i] = name + "=" + placeholder
		}
	}
	return masked + "?" + strings.Join(parameters, "&")
}
