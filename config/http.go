package config

import (
	"slices"
	"time"

	"reseek/config/internal/parse"
)

// HTTP describes the request that a record becomes.
type HTTP struct {
	URL            Secret // a URL can hold a password or a token
	Method         string
	ContentType    string
	Timeout        time.Duration
	Headers        map[string]Secret // by canonical name
	ForwardHeaders []string          // record header names, or patterns in which * stands for any text
	Batch          Batch
	Access         Access
}

// Batch says how many records share a request.
type Batch struct {
	MaxRecords int
	MaxBytes   int64         // of the values as Kafka holds them; a larger record goes alone
	Wait       time.Duration // how long a record waits for others
	Format     BatchFormat
}

// BatchFormat says how a batch's values are framed.
type BatchFormat string

// The values of http.batch.format.
const (
	JSONArray BatchFormat = "json_array"
	NDJSON    BatchFormat = "ndjson"
)

func (h *HTTP) settings() []setting {
	return slices.Concat([]setting{
		secret("http.url", required, &h.URL, parse.URL).
			requiredUnless("kafka.topic").
			means("The target, `http://` or `https://`."),
		scalar("http.method", "POST", &h.Method, parse.OneOf("POST", "PUT", "PATCH", "DELETE", "GET")).
			means("`POST`, `PUT`, `PATCH`, `DELETE` or `GET`."),
		scalar("http.content_type", "application/json", &h.ContentType, parse.ContentType).
			means("Media type of the body."),
		scalar("http.timeout", "30s", &h.Timeout, parse.Duration(time.Millisecond, parse.Forever)).
			means("Time limit for a request."),
		secrets("http.headers", &headerNames, &h.Headers, parse.HeaderValue).
			means("Map of headers for every request. `Kafka-*`, `Reseek-*`, `Idempotency-Key`, `Content-Length` and `Transfer-Encoding` are reserved."),
		list("http.forward_headers", "traceparent, tracestate", &h.ForwardHeaders, parse.HeaderPattern).
			means("Names or patterns of the record headers that are passed on."),
		scalar("http.batch.max_records", "1", &h.Batch.MaxRecords, parse.Int(1, 100_000)).
			means("Records per request. Above 1, every request is a [batch](requests.md#batches), also of one."),
		scalar("http.batch.max_bytes", "1MiB", &h.Batch.MaxBytes, parse.Size(1)).
			means("Size of a batch's values as Kafka holds them. A larger record goes alone."),
		scalar("http.batch.wait", "50ms", &h.Batch.Wait, parse.Duration(time.Millisecond, time.Hour)).
			means("How long a record waits for its batch to fill."),
		scalar("http.batch.format", "json_array", &h.Batch.Format, parse.OneOf(JSONArray, NDJSON)).
			means("Framing of a batch, `json_array` or `ndjson`."),
	}, h.Access.settings())
}

// checkHTTP applies the rules that involve more than one of the request's settings.
func (l *loader) checkHTTP(*Connector) {}
