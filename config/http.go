package config

import (
	"slices"
	"time"

	"reseek/config/internal/parse"
)

// HTTP describes the request that a record becomes.
type HTTP struct {
	URL            Secret // for [ParseURL]; it can hold a password or a token
	Method         string // for [ParseTemplate]
	ContentType    string
	Timeout        time.Duration
	Headers        map[string]Secret // by canonical name, for [ParseTemplate]
	ForwardHeaders []string          // record header names, or patterns in which * stands for any text
	Compression    Compression
	CloudEvents    CloudEvents
	Batch          Batch
	Rules          []Rule // the first that matches wins
	MaxAnswerBytes int64
	Access         Access

	MaxConnectionAge time.Duration // 0 for no limit
	StandardClient   bool          // every request goes through net/http
	ResultStatuses   []StatusRange // the answers that Batch.Results reads; none means 2xx
}

// Compression says how a request's body, or a Kafka target's batch, is encoded.
type Compression string

// The values of http.compression.
const (
	Uncompressed Compression = "none"
	Gzip         Compression = "gzip"
)

func (h *HTTP) settings() []setting {
	return slices.Concat([]setting{
		secret("http.url", required, &h.URL, parseURLText).
			requiredUnless("kafka.topic", "destinations.file").
			means("The target's URL, starting with `http://` or `https://`. Its path and query are [templates](requests.md#templates)."),
		scalar("http.method", "POST", &h.Method, parseMethodText).
			means("`POST`, `PUT`, `PATCH`, `DELETE` or `GET`, or a template that gives one."),
		scalar("http.content_type", "application/json", &h.ContentType, parse.ContentType).
			means("Media type of the body. For batches the default follows their [format](batches.md#formats)."),
		scalar("http.timeout", "30s", &h.Timeout, parse.Duration(time.Millisecond, parse.Forever)).
			means("Time limit for a request."),
		scalar("http.max_connection_age", "5m", &h.MaxConnectionAge, parse.Unlimited(parse.Duration(time.Second, parse.Forever))).
			means("Age after which a [connection](requests.md#connections) gets no more requests, or `unlimited`."),
		scalar("http.client", "auto", &h.StandardClient, parse.Either("auto", "standard")).
			means("`auto` takes the [fast path](requests.md#connections) where it can. `standard` sends every request with Go's own client."),
		secrets("http.headers", &headerNames, &h.Headers, parseHeaderText).
			means("Map of headers for every request; the values are templates. `Kafka-*`, `Reseek-*`, `Idempotency-Key`, `Content-Length` and `Transfer-Encoding` are reserved."),
		list("http.forward_headers", "traceparent, tracestate", &h.ForwardHeaders, parse.HeaderPattern).
			means("Names or patterns of the record's headers to send as HTTP headers."),
		scalar("http.compression", "none", &h.Compression, parse.OneOf(Uncompressed, Gzip)).
			means("`none`, or `gzip` to compress each body."),
	}, under("http.batch", h.Batch.settings()...), []setting{
		list("http.batch.results_status", "2xx", &h.ResultStatuses, parseStatuses).
			means("Statuses for which `results` reads the answer, such as `2xx, 400`."),
		scalar("http.max_answer_bytes", "1MiB", &h.MaxAnswerBytes, parse.Size(1)).
			means("Largest answer that rules and `batch.results` read. If an answer is larger, the request is retried."),
		sections("http.rules", &h.Rules, (*Rule).settings),
	}, h.CloudEvents.settings(), h.Access.settings())
}

// checkHTTP applies the rules that involve more than one of the request's settings.
func (l *loader) checkHTTP(c *Connector) {
	h := &c.HTTP
	l.checkBatch(c)
	l.defaultContentType(c)
	if h.Compression == Gzip {
		l.refuseHTTP(c, "headers.Content-Encoding", "is set by http.compression; remove one of them")
	}
	l.checkCloudEvents(c)
	l.checkRules(c)
}

// refuseHTTP reports a problem with the given key under http, if the user gave that key a value.
func (l *loader) refuseHTTP(c *Connector, key, problem string) {
	path := connectorPath(c.Name, "http."+key)
	if l.isGiven(path) {
		l.problems.add(l.origin(path), "%s", problem)
	}
}
