package event

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"reseek/config"
	"reseek/connector/httpsink/internal/percent"
	"reseek/connector/internal/fill"
	"reseek/connector/internal/jsonbytes"
	"reseek/connector/sink"
	"reseek/dlq"
)

// Reader makes an event of each record.
type Reader struct {
	templates   []attributeTemplate
	contentType string
	decoded     bool // values have been made JSON by a Schema Registry
	settings    *config.CloudEvents
}

type attributeTemplate struct {
	name, setting string
	template      config.Template
	escape        func(string) string
}

// NewReader returns a reader that wraps plain records as settings say.
func NewReader(settings *config.Connector) *Reader {
	r := &Reader{contentType: settings.HTTP.ContentType, decoded: settings.Mapping.Registry.Decodes(config.ValuePart)}
	events := &settings.HTTP.CloudEvents
	r.settings = events
	add := func(section, name string, template config.Template) {
		t := attributeTemplate{name: name, setting: "http.cloudevents." + section + name, template: template}
		if (name == "source" || name == "dataschema") && len(template.Parts) > 1 {
			t.escape = percent.Encode // each placeholder is only a part of the URI
		}
		if template.IsSet() {
			r.templates = append(r.templates, t)
		}
	}
	add("", "id", events.ID)
	add("", "source", events.Source)
	add("", "type", events.Type)
	add("", "subject", events.Subject)
	add("", "dataschema", events.DataSchema)
	add("", contentType, events.DataContentType)
	for _, name := range slices.Sorted(maps.Keys(events.Extensions)) {
		add("extensions.", name, events.Extensions[name])
	}
	return r
}

// Read returns the event in d's record, if the record follows the CloudEvents binding for Kafka. Any other record is
// wrapped in a new event. An error quotes nothing of the record.
func (r *Reader) Read(d sink.Delivery) (*Event, error) {
	e := &Event{attributes: make([]attribute, 0, 8), data: d.Record.Value, inlineJSON: r.settings.InlineJSON}
	declared := lastHeader(d.Record, "content-type")
	var err error
	switch media := mediaType(declared); {
	case media == StructuredType && d.Record.Value != nil:
		err = e.readStructured(jsonbytes.TrimBOM(d.Record.Value))
	case strings.HasPrefix(media, "application/cloudevents") && d.Record.Value != nil:
		err = errors.New("it is a batch, or in a format other than JSON")
	case lastHeader(d.Record, "ce_specversion") != "":
		r.readBinary(e, d, declared)
	case r.settings.Detect && hasAttributes(jsonbytes.TrimBOM(d.Record.Value)):
		err = e.readStructured(jsonbytes.TrimBOM(d.Record.Value))
	default:
		if err := r.wrap(e, d, declared); err != nil {
			return nil, err
		}
	}
	if err == nil {
		e.normalizeTime()
		err = e.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("not a valid CloudEvent: %w", err)
	}
	return e, nil
}

// hasAttributes reports whether value is a JSON object with the attributes that every event must have.
func hasAttributes(value []byte) bool {
	lacking := func(member gjson.Result) bool { return member.Type != gjson.String }
	return jsonbytes.Valid(value) && !slices.ContainsFunc(gjson.GetManyBytes(value, "specversion", "id", "source", "type"), lacking)
}

// hasOriginalValue reports whether d's value is still the producer's, so that the record's content-type header describes it.
func (r *Reader) hasOriginalValue(d sink.Delivery) bool {
	decoded := r.decoded && d.Record.Value != nil
	return !decoded && (d.Unmapped == nil || bytes.Equal(d.Unmapped.Value, d.Record.Value))
}

func lastHeader(record *dlq.Record, name string) string {
	for _, h := range slices.Backward(record.Headers) {
		if strings.EqualFold(h.Key, name) {
			return string(h.Value)
		}
	}
	return ""
}

func (r *Reader) readBinary(e *Event, d sink.Delivery, declared string) {
	for _, h := range d.Record.Headers {
		if name, ok := strings.CutPrefix(strings.ToLower(h.Key), "ce_"); ok && h.Value != nil {
			e.set(name, string(h.Value))
		}
	}
	switch {
	case !r.hasOriginalValue(d):
		e.set(contentType, r.contentType)
	case declared != "":
		e.set(contentType, declared)
	}
}

func (e *Event) readStructured(raw []byte) (err error) {
	if !jsonbytes.Valid(raw) {
		return errors.New("its value is not JSON")
	}
	document := gjson.ParseBytes(raw)
	if !document.IsObject() {
		return errors.New("its value is not a JSON object")
	}
	var data, encoded gjson.Result
	for name, member := range document.ForEach {
		switch {
		case name.Str == "data":
			data = member
		case member.Type == gjson.Null: // the same as absent
		case name.Str == "data_base64":
			encoded = member
		case member.Type == gjson.String:
			e.set(name.Str, member.Str)
		case member.Type == gjson.JSON:
			return errors.New("an attribute is an object or an array")
		case slices.Contains([]string{"specversion", "id", "source", "type", "subject"}, name.Str):
			return errors.New("its " + name.Str + " is not a string")
		default:
			e.set(name.Str, member.Raw)
		}
	}
	e.structured = raw
	e.data = nil
	switch declared := e.get(contentType); {
	case encoded.Exists() && data.Type != gjson.Null:
		return errors.New("it has both data and data_base64")
	case encoded.Exists():
		e.data, err = base64.StdEncoding.DecodeString(encoded.Str)
		if err != nil || encoded.Type != gjson.String {
			return errors.New("its data_base64 is not base64")
		}
	case !data.Exists():
	case declared == "":
		e.data = []byte(data.Raw)
		e.set(contentType, "application/json") // the JSON format implies this, but binary mode must state it
	case isJSON(mediaType(declared)):
		e.data = []byte(data.Raw)
	case data.Type == gjson.String:
		e.data = []byte(data.Str)
	case data.Type != gjson.Null:
		e.data = []byte(data.Raw)
	}
	return nil
}

func (r *Reader) wrap(e *Event, d sink.Delivery, declared string) error {
	e.set("specversion", specVersion)
	e.set("id", d.IdempotencyKey)
	record := fill.From(d)
	for _, t := range r.templates {
		value, err := record.Render(t.template, t.escape)
		if err != nil {
			return fmt.Errorf("%s: %w", t.setting, err)
		}
		if value != "" {
			e.set(t.name, value)
		}
	}
	if at := d.Record.Timestamp; at >= 0 { // Kafka's -1 means none
		if text, err := at.MarshalText(); err == nil {
			e.set("time", string(text))
		}
	}
	if dataType := r.typeOfData(d, declared); e.data != nil && dataType != "" && e.get(contentType) == "" {
		e.set(contentType, dataType)
	}
	return nil
}

// typeOfData returns http.content_type. The exception is when that setting says JSON, the value is not JSON, and the
// producer has declared a valid type: then it returns the declared type.
func (r *Reader) typeOfData(d sink.Delivery, declared string) string {
	if declared == "" || !isJSON(mediaType(r.contentType)) || !r.hasOriginalValue(d) || jsonbytes.Valid(jsonbytes.TrimBOM(d.Record.Value)) {
		return r.contentType
	}
	if own := (attribute{contentType, declared}); !own.isText() || !own.wellFormed() {
		return r.contentType
	}
	return declared
}
