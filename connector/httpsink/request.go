package httpsink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"reseek/config"
	"reseek/connector/httpsink/internal/event"
	"reseek/connector/httpsink/internal/percent"
	"reseek/connector/internal/framing"
	"reseek/connector/sink"
)

const (
	headerTopic          = "Kafka-Topic"
	headerPartition      = "Kafka-Partition"
	headerOffset         = "Kafka-Offset"
	headerTimestamp      = "Kafka-Timestamp"
	headerKey            = "Kafka-Key"
	headerTombstone      = "Kafka-Tombstone"
	headerAttempt        = "Reseek-Attempt"
	headerIdempotencyKey = "Idempotency-Key"
)

// perRecordHeaders describe one delivery, so neither the config nor a record may set them.
var perRecordHeaders = [...]string{
	headerTopic, headerPartition, headerOffset, headerTimestamp, headerKey, headerTombstone,
	headerAttempt, headerIdempotencyKey, "Content-Length", "Transfer-Encoding",
}

// requestTemplate builds the requests of one endpoint. Only its address changes once it is built.
type requestTemplate struct {
	url     config.Secret
	address atomic.Pointer[address]

	method         string // empty if methodTemplate decides
	methodTemplate config.Template
	host           string      // net/http ignores a Host header, and sends a field instead
	header         http.Header // those with no placeholder
	filledHeaders  []filledHeader
	forwarder      forwarder
	deleteNull     bool

	batch       config.Batch
	framing     *framing.Frame
	mapsToLines bool // mapping.value may give several lines, and has checked that no separator comes from the record
	events      config.CloudEvents
	eventReader *event.Reader // nil unless events are on
}

// message is an HTTP request, with all else that the client needs to send it.
type message struct {
	request *http.Request
	body    []byte // not yet compressed
	buffer  *buffer
	key     string    // the idempotency key
	items   int       // how many records a batch request has; 0 for a request that is no batch
	due     time.Time // one deadline for getting a token, connecting, the client's own retry and the answer
}

// newRequestTemplate compiles the settings. clientHeaders are those that the client sets, which no record may forward.
func newRequestTemplate(settings *config.Connector, clientHeaders []string) (*requestTemplate, error) {
	h := &settings.HTTP
	t := &requestTemplate{url: h.URL, deleteNull: settings.OnNull == config.NullDelete, batch: h.Batch, events: h.CloudEvents}
	t.framing = framing.New(&h.Batch)
	t.mapsToLines = t.framing.TakesManyLines() && settings.Mapping.Value != ""
	to, err := newAddress(h.URL.Reveal())
	if err != nil {
		return nil, err
	}
	t.address.Store(to)
	t.methodTemplate, err = config.ParseTemplate(h.Method)
	if err != nil {
		return nil, fmt.Errorf("http.method %w", err)
	}
	var fixed bool
	t.method, fixed = t.methodTemplate.Fixed()
	if fixed && !httpguts.ValidHeaderFieldName(t.method) {
		return nil, fmt.Errorf("http.method %q is not an HTTP method; use POST, PUT or PATCH", h.Method)
	}
	if err := t.readHeaders(h); err != nil {
		return nil, err
	}
	t.forwarder = newForwarder(h, slices.Concat(clientHeaders, slices.Collect(maps.Keys(t.header))))
	if h.CloudEvents.On() {
		t.eventReader = event.NewReader(settings)
	}
	return t, nil
}

// readHeaders reads http.headers. They take precedence over the headers that other settings imply.
func (t *requestTemplate) readHeaders(settings *config.HTTP) error {
	t.header = http.Header{"User-Agent": {"reseek"}}
	if settings.ContentType != "" {
		t.header.Set("Content-Type", settings.ContentType)
	}
	for _, typed := range slices.Sorted(maps.Keys(settings.Headers)) {
		name, text := http.CanonicalHeaderKey(typed), strings.TrimSpace(settings.Headers[typed].Reveal())
		value, err := config.ParseTemplate(text)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("http.headers: %q is not a header name; use letters, digits and dashes", name)
		case slices.Contains(perRecordHeaders[:], name):
			return fmt.Errorf("http.headers: reseek sets %s for each record; remove it", name)
		case !httpguts.ValidHeaderFieldValue(value.With("x")):
			return fmt.Errorf("the %s header has a line break or another control character; remove it", name)
		case err != nil:
			return fmt.Errorf("the %s header %w", name, err)
		case name == "Host" && !httpguts.ValidHostHeader(text):
			return errors.New("http.headers: Host is not a host; write a name, with a port if needed")
		case name == "Host":
			t.host = text
			continue
		}
		text, fixed := value.Fixed()
		t.header.Set(name, text) // even if it is to be filled, so that the name is taken
		if !fixed {
			t.filledHeaders = append(t.filledHeaders, filledHeader{name, value})
		}
	}
	return nil
}

// newRequest returns a request with the given parts and the configured headers, in the memory of b.
func (t *requestTemplate) newRequest(ctx context.Context, parts requestParts, b *buffer) *http.Request {
	header := b.header
	if parts.address.basic != nil {
		header["Authorization"] = parts.address.basic
	}
	maps.Copy(header, t.header)
	for i := range parts.headers {
		header[t.filledHeaders[i].name] = parts.headers[i : i+1 : i+1]
	}
	request := http.Request{Method: parts.method, URL: parts.url, Host: t.host, Header: header}
	b.request = *request.WithContext(ctx)
	return &b.request
}

// singleRequest returns the request for a record that is not sent in a batch. An error quotes nothing of the record.
func (t *requestTemplate) singleRequest(ctx context.Context, d sink.Delivery) (message, error) {
	parts, err := t.fillParts(t.currentAddress(), d)
	if err != nil {
		return message{}, err
	}
	record := d.Record
	b := newBuffer()
	m := message{request: t.newRequest(ctx, parts, b), buffer: b, body: record.Value, key: d.IdempotencyKey}
	header := m.request.Header
	t.forwarder.forward(header, record.Headers)
	if _, configured := t.header["Authorization"]; parts.address.basic != nil && !configured {
		header["Authorization"] = parts.address.basic // replaces any that was forwarded
	}

	values := b.values[:0] // Header.Set would allocate a slice for each value
	set := func(name, value string) {
		values = append(values, value)
		header[name] = slices.Clip(values[len(values)-1:])
	}
	set(headerTopic, record.ID.Partition.Topic)
	set(headerPartition, strconv.Itoa(int(record.ID.Partition.Number)))
	set(headerOffset, strconv.FormatInt(record.ID.Offset, 10))
	set(headerTimestamp, strconv.FormatInt(int64(record.Timestamp), 10))
	set(headerAttempt, strconv.Itoa(d.Attempt))
	set(headerIdempotencyKey, d.IdempotencyKey)
	if record.Key != nil {
		// However long, the key goes whole: a target could take part of it, or none, for another key.
		set(headerKey, percent.Encode(string(record.Key)))
	}
	if record.Value == nil {
		set(headerTombstone, "true")
	}
	if t.eventReader != nil {
		m.body, err = t.asEvent(header, d)
	}
	return m, err
}

// asEvent adds a CloudEvent's headers and returns its body. A DELETE has no body, in either mode.
func (t *requestTemplate) asEvent(header http.Header, d sink.Delivery) ([]byte, error) {
	e, err := t.eventReader.Read(d)
	switch {
	case err != nil:
		return nil, err
	case t.events.Mode == config.EventsBinary || t.sendsDelete(d):
		return e.Binary(header, t.events.PercentEncode), nil
	default:
		header.Set("Content-Type", event.StructuredType)
		return e.AppendJSON(make([]byte, 0, len(d.Record.Value)+metadataSize)), nil
	}
}
