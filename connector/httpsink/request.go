package httpsink

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reseek/config"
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

// template is what all of a connector's requests share. It never changes once built.
type template struct {
	base       *http.Request
	header     http.Header
	forwarder  forwarder
	deleteNull bool
}

func parseURL(secret config.Secret) (*url.URL, error) {
	target, err := url.Parse(secret.Reveal())
	if err != nil || target.Hostname() == "" || (target.Scheme != "http" && target.Scheme != "https") {
		// The parser's error is left out because it quotes the URL, password included.
		return nil, errors.New("http.url is not an HTTP URL; write it like https://example.com/orders")
	}
	return target, nil
}

func newTemplate(target *url.URL, settings *config.Connector) (*template, error) {
	header, err := fixedHeaders(target.User, &settings.HTTP)
	if err != nil {
		return nil, err
	}
	if !httpguts.ValidHeaderFieldName(settings.HTTP.Method) {
		return nil, fmt.Errorf("http.method %q is not an HTTP method; use POST, PUT or PATCH", settings.HTTP.Method)
	}
	anonymous := *target
	anonymous.User = nil
	// net/http ignores a Host header and sends this field.
	base := &http.Request{Method: settings.HTTP.Method, URL: &anonymous, Host: header.Get("Host")}
	if !httpguts.ValidHostHeader(base.Host) {
		return nil, errors.New("http.headers: Host is not a host; write a name, with a port if needed")
	}
	header.Del("Host")
	return &template{
		base:       base,
		header:     header,
		forwarder:  newForwarder(settings.HTTP.ForwardHeaders, header),
		deleteNull: settings.OnNull == config.NullDelete,
	}, nil
}

// fixedHeaders lays the configured headers over the ones that other settings imply.
func fixedHeaders(user *url.Userinfo, settings *config.HTTP) (http.Header, error) {
	header := http.Header{"User-Agent": {"reseek"}}
	if settings.ContentType != "" {
		header.Set("Content-Type", settings.ContentType)
	}
	if user != nil {
		password, _ := user.Password()
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Headers)) {
		header.Set(name, strings.TrimSpace(settings.Headers[name].Reveal()))
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, fmt.Errorf("http.headers: %q is not a header name; use letters, digits and dashes", name)
		case slices.Contains(perRecordHeaders[:], name):
			return nil, fmt.Errorf("http.headers: reseek sets %s for each record; remove it", name)
		case !httpguts.ValidHeaderFieldValue(header.Get(name)):
			return nil, fmt.Errorf("the %s header has a line break or another control character; remove it", name)
		}
	}
	return header, nil
}

// request returns the request for d, without its body.
func (t *template) request(ctx context.Context, d sink.Delivery) *http.Request {
	record := d.Record
	header := make(http.Header, len(t.header)+len(perRecordHeaders))
	maps.Copy(header, t.header)
	values := make([]string, 0, len(perRecordHeaders)) // one allocation, where Header.Set makes one each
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
		set(headerKey, percentEncode(record.Key))
	}
	t.forwarder.forward(header, record.Headers)

	request := t.base.WithContext(ctx)
	request.Header = header
	if record.Value == nil {
		set(headerTombstone, "true")
		if t.deleteNull {
			request.Method = http.MethodDelete
		}
	}
	return request
}

// percentEncode escapes all but RFC 3986's unreserved characters. Path and query
// decoders disagree about "+", so it never appears, not even for a space.
func percentEncode(raw []byte) string {
	return strings.ReplaceAll(url.QueryEscape(string(raw)), "+", "%20")
}
