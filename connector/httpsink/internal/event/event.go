// Package event turns records into CloudEvents 1.0, and writes those for HTTP.
package event

import (
	"errors"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"reseek/connector/httpsink/internal/percent"
	"reseek/connector/internal/jsonbytes"
)

// The media types of the JSON event format.
const (
	StructuredType = "application/cloudevents+json"
	BatchType      = "application/cloudevents-batch+json"
)

const (
	specVersion = "1.0"
	contentType = "datacontenttype"
	// maxAttributes keeps the search for a repeated name cheap.
	maxAttributes = 256
)

// Event is a valid CloudEvent.
type Event struct {
	attributes []attribute
	data       []byte // nil if there is none
	structured []byte // the whole event in JSON, if that is how it came
	inlineJSON bool   // see config.CloudEvents
}

type attribute struct{ name, value string }

func (e *Event) get(name string) string {
	for _, a := range e.attributes {
		if a.name == name {
			return a.value
		}
	}
	return ""
}

func (e *Event) set(name, value string) {
	if i := slices.IndexFunc(e.attributes, func(a attribute) bool { return a.name == name }); i >= 0 {
		e.attributes[i].value = value
	} else if len(e.attributes) <= maxAttributes { // allows one too many, so that validate reports it
		e.attributes = append(e.attributes, attribute{name, value})
	}
}

// validate checks the event against the specification. An error never names an extension, since that name comes from the record.
func (e *Event) validate() error {
	if len(e.attributes) > maxAttributes {
		return errors.New("it has over 256 attributes")
	}
	if e.get("specversion") != specVersion {
		return errors.New("its specversion is not " + specVersion)
	}
	for _, name := range []string{"id", "source", "type"} {
		if strings.TrimSpace(e.get(name)) == "" {
			return errors.New("it has no " + name)
		}
	}
	for _, a := range e.attributes {
		switch {
		case a.name == "" || a.name == "data" || strings.ContainsFunc(a.name, isIllegalInName):
			return errors.New("an attribute's name is data, or not made of a-z and 0-9")
		case !a.isText():
			return errors.New("an attribute is not UTF-8, or has a control character")
		case !a.wellFormed():
			return errors.New("its " + a.name + " is malformed")
		}
	}
	return nil
}

func isIllegalInName(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }

func (a attribute) isText() bool {
	return utf8.ValidString(a.value) && !strings.ContainsFunc(a.value, unicode.IsControl)
}

func (a attribute) wellFormed() bool {
	switch a.name {
	case "source", "dataschema":
		u, err := url.Parse(a.value)
		return err == nil && (a.name == "source" || u.IsAbs())
	case "time":
		_, err := time.Parse(time.RFC3339, strings.ToUpper(a.value))
		return err == nil
	case "subject":
		return strings.TrimSpace(a.value) != ""
	case contentType:
		_, _, err := mime.ParseMediaType(a.value)
		return err == nil
	}
	return true
}

// Binary puts the attributes in header, and returns the body.
func (e *Event) Binary(header http.Header, percentEncode bool) []byte {
	delete(header, "Content-Type")
	for _, a := range e.attributes {
		plain := httpguts.ValidHeaderFieldValue(a.value) && strings.TrimSpace(a.value) == a.value
		switch {
		case a.name == contentType:
			header.Set("Content-Type", a.value)
		case plain && !percentEncode:
			header.Set("Ce-"+a.name, a.value)
		default:
			header.Set("Ce-"+a.name, percent.Printable(a.value, `%"`))
		}
	}
	return e.data
}

// AppendJSON appends the event in the JSON format.
func (e *Event) AppendJSON(to []byte) []byte {
	if e.structured != nil {
		return append(to, e.structured...)
	}
	before := byte('{')
	for _, a := range e.attributes {
		to = append(to, before)
		to = jsonbytes.AppendString(to, a.name)
		to = append(to, ':')
		to = jsonbytes.AppendString(to, a.value)
		before = ','
	}
	switch media := mediaType(e.get(contentType)); {
	case e.data == nil:
	// Data of a type such as application/problem+json goes in base64 by default, the one form in which the Go SDK reads it whole.
	case isJSON(media) && (e.inlineJSON || !strings.HasSuffix(media, "+json")) && jsonbytes.Valid(jsonbytes.TrimBOM(e.data)):
		to = append(append(to, `,"data":`...), jsonbytes.TrimBOM(e.data)...)
	case !isJSON(media) && (strings.HasPrefix(media, "text/") || strings.HasSuffix(media, "xml")) && utf8.Valid(e.data):
		to = jsonbytes.AppendString(append(to, `,"data":`...), string(e.data))
	default:
		to = jsonbytes.AppendBase64(append(to, `,"data_base64":`...), e.data)
	}
	return append(to, '}')
}

func mediaType(contentType string) string {
	media, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(media))
}

func isJSON(media string) bool {
	return media == "" || strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
}
