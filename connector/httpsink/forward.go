package httpsink

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reseek/config"
	"reseek/connector/httpsink/internal/percent"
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
	events   bool            // whether the Ce- headers are reserved too
}

// newForwarder returns a forwarder that never forwards a header named in taken.
func newForwarder(settings *config.HTTP, taken []string) forwarder {
	f := forwarder{reserved: map[string]bool{}, events: settings.CloudEvents.On()}
	if settings.CloudEvents.Mode == config.EventsStructured {
		f.reserved["content-encoding"] = true // it describes the value, which is no longer the body
	}
	for _, pattern := range settings.ForwardHeaders {
		f.patterns = append(f.patterns, strings.ToLower(pattern))
	}
	for _, name := range slices.Concat(perRecordHeaders[:], protocolHeaders, taken) {
		f.reserved[foldName(name)] = true
	}
	return f
}

func (f forwarder) forward(to http.Header, from []dlq.Header) {
	for _, h := range from {
		if f.allows(h.Key) {
			to.Add(h.Key, headerValue(string(h.Value)))
		}
	}
}

func (f forwarder) allows(name string) bool {
	lower := strings.ToLower(name)
	if !slices.ContainsFunc(f.patterns, func(pattern string) bool { return config.Match(pattern, lower) }) {
		return false
	}
	folded := foldName(lower)
	return httpguts.ValidHeaderFieldName(name) && !f.reserved[folded] && (!f.events || !strings.HasPrefix(folded, "ce-"))
}

// foldName gives one spelling to names that a target may not tell apart:
// CGI, WSGI and Rack read Kafka_Offset as Kafka-Offset.
func foldName(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

// headerValue returns value as it is if HTTP would carry it unchanged, and percent-encoded otherwise.
func headerValue(value string) string {
	if httpguts.ValidHeaderFieldValue(value) && strings.Trim(value, " \t") == value {
		return value
	}
	return percent.Encode(value)
}
