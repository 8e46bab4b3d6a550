package config

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reseek/config/internal/parse"
)

// CloudEvents says how records are sent as CloudEvents. The templates apply to records that are not already events.
type CloudEvents struct {
	Mode                                  EventMode
	ID, Type, Source, Subject, DataSchema Template
	Extensions                            map[string]Template
	PercentEncode                         bool

	DataContentType Template
	InlineJSON      bool // data of a +json type is written as JSON, and not in base64
	Detect          bool // a JSON value with an event's attributes counts as an event, whatever its record's content-type
}

// On reports whether requests are CloudEvents.
func (e *CloudEvents) On() bool { return e.Mode == EventsBinary || e.Mode == EventsStructured }

// EventMode says where a request holds an event's attributes.
type EventMode string

// The values of http.cloudevents.mode.
const (
	EventsOff        EventMode = "off"
	EventsBinary     EventMode = "binary"     // in headers
	EventsStructured EventMode = "structured" // in the body
)

func (e *CloudEvents) settings() []setting {
	extensions := setting{key: "extensions", shape: mapShape, names: &extensionNames, store: func(name, text string) error {
		template, err := ParseTemplate(text)
		put(&e.Extensions, name, template)
		return err
	}}
	return under("http.cloudevents",
		scalar("mode", "off", &e.Mode, parse.OneOf(EventsOff, EventsBinary, EventsStructured)).
			means("`off`, `binary` or `structured`. The last two send each record as a [CloudEvent](requests.md#cloudevents)."),
		scalar("type", "reseek.record", &e.Type, ParseTemplate).
			means("Template for the event's `type`. This and the templates below apply only to a record that is not already an event."),
		scalar("source", "/topics/{topic}", &e.Source, parseURITemplate).
			means("Template for the event's `source`."),
		scalar("subject", "", &e.Subject, ParseTemplate).
			means("Template for the event's `subject`."),
		scalar("id", "", &e.ID, ParseTemplate).
			means("Template for the event's `id`, in place of the idempotency key."),
		scalar("dataschema", "", &e.DataSchema, parseURITemplate).
			means("Template for the event's `dataschema`."),
		scalar("datacontenttype", "", &e.DataContentType, ParseTemplate).
			means("Template for the event's `datacontenttype`, in place of `http.content_type`."),
		extensions.means("Map from the name of an extension attribute to its template."),
		scalar("percent_encode", "true", &e.PercentEncode, parse.On).
			means("Percent-encodes `Ce-*` headers. Set `false` for a receiver that does not decode them: UTF-8, `%` and `\"` are then sent as they are."),
		scalar("inline_json", "false", &e.InlineJSON, parse.On).
			means("Puts data whose media type ends in `+json` in the event's `data`, instead of in `data_base64`."),
		scalar("detect", "false", &e.Detect, parse.On).
			means("Treats a JSON value that has `specversion`, `id`, `source` and `type` as an event, whatever the record's `content-type` header says."),
	)
}

var (
	extensionNames = naming{parseExtensionName, strings.ToLower}
	attributeName  = regexp.MustCompile(`^[a-z0-9]+$`)
)

func parseExtensionName(text string) (string, error) {
	if !attributeName.MatchString(text) {
		return "", errors.New("is not an attribute's name; use lower-case letters and digits")
	}
	if slices.Contains([]string{"specversion", "id", "type", "source", "subject", "time", "dataschema", "datacontenttype", "data"}, text) {
		return "", errors.New("is not an extension, since CloudEvents defines it; use another name")
	}
	return text, nil
}

func parseURITemplate(text string) (Template, error) {
	template, err := ParseTemplate(text)
	if err != nil {
		return Template{}, err
	}
	if _, err := url.Parse(template.With("x")); err != nil || strings.Contains(template.With("x"), " ") {
		return Template{}, errors.New("is not a URI reference; write it like /shop/{topic} or https://example.com/shop")
	}
	return template, nil
}

func (l *loader) checkCloudEvents(c *Connector) {
	h := &c.HTTP
	if h.CloudEvents.Mode == EventsOff {
		keys := []string{"type", "source", "subject", "id", "dataschema", "datacontenttype", "percent_encode", "inline_json", "detect"}
		for name := range h.CloudEvents.Extensions {
			keys = append(keys, "extensions."+name)
		}
		for _, key := range keys {
			l.refuseHTTP(c, "cloudevents."+key, "has no effect without http.cloudevents.mode; set that to binary or structured, or remove this")
		}
	}
	if !h.CloudEvents.On() {
		return
	}
	for name := range h.Headers {
		if name == "Content-Type" || strings.HasPrefix(name, "Ce-") {
			l.refuseHTTP(c, "headers."+name, "is set by http.cloudevents; use its settings or http.content_type instead")
		}
	}
	if h.CloudEvents.Mode == EventsStructured {
		l.refuseHTTP(c, "cloudevents.percent_encode", "has an effect only in binary mode; remove it")
	} else {
		l.refuseHTTP(c, "cloudevents.inline_json", "has an effect only in structured mode; remove it")
	}
	switch {
	case !h.Batch.On():
	case h.CloudEvents.Mode == EventsBinary:
		l.refuseHTTP(c, "cloudevents.mode", "binary mode has no batches; use structured, or remove http.batch.max_records")
	case h.Batch.Format == NDJSON, h.Batch.Format == Lines:
		l.refuseHTTP(c, "batch.format", "a batch of CloudEvents is a JSON array; remove this")
	case len(h.Batch.ownFraming()) > 0:
		at := l.origin(connectorPath(c.Name, "http.batch."+h.Batch.ownFraming()[0]))
		l.problems.add(at, "a batch of CloudEvents is a JSON array; remove this")
	case h.Batch.Envelope:
		l.refuseHTTP(c, "batch.envelope", "a CloudEvent carries its own metadata; remove this")
	}
}
