package httpsink

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reseek/config"
	"reseek/dlq"
)

// protocolHeaders steer the connection or the reading of the request, which no record may do.
var protocolHeaders = []string{
	"Connection", "Content-Type", "Expect", "Host", "Http2-Settings", "Keep-Alive",
	"Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Upgrade",
}

// forwarder copies the record headers that forward_headers allows into a request.
type forwarder struct {
	patterns []string        // in lower case
	reserved map[string]bool // by foldName
}

func newForwarder(patterns []string, fixed http.Header) forwarder {
	f := forwarder{reserved: map[string]bool{}}
	for _, pattern := range patterns {
		f.patterns = append(f.patterns, strings.ToLower(pattern))
	}
	for _, name := range slices.Concat(perRecordHeaders[:], protocolHeaders, slices.Collect(maps.Keys(fixed))) {
		f.reserved[foldName(name)] = true
	}
	return f
}

func (f forwarder) forward(to http.Header, from []dlq.Header) {
	for _, h := range from {
		if f.allows(h.Key) {
			to.Add(h.Key, headerValue(h.Value))
		}
	}
}

func (f forwarder) allows(name string) bool {
	lower := strings.ToLower(name)
	return slices.ContainsFunc(f.patterns, func(pattern string) bool { return config.Match(pattern, lower) }) &&
		httpguts.ValidHeaderFieldName(name) && !f.reserved[foldName(lower)]
}

// foldName gives one spelling to names that a target may not tell apart:
// CGI, WSGI and Rack read Kafka_Offset as Kafka-Offset.
func foldName(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// headerValue returns raw as it is if HTTP would carry it unchanged, and percent-encoded otherwise.
func headerValue(raw []byte) string {
	value := string(raw)
	if httpguts.ValidHeaderFieldValue(value) && strings.Trim(value, " \t") == value {
		return value
	}
	return percentEncode(raw)
}
