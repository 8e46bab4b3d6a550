package httpsink

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"reseek/config"
	"reseek/connector/sink"
)

const (
	maxResponseHeaderBytes = 64 << 10
	retryPause             = 10 * time.Millisecond
	idleTimeout            = 90 * time.Second
	// pingAfter bounds how long a dead HTTP/2 connection, which all requests share, goes unnoticed.
	pingAfter = 15 * time.Second
)

var errDropped = errors.New("connection dropped")

// client sends a request, and once more if the connection drops before any answer.
// Anything slower is left to the retry worker.
//
// It is its own RoundTripper and has no CloseIdleConnections, which
// go-retryablehttp would call after every failure, emptying the pool.
type client struct {
	retrying *retryablehttp.Client
	pooled   *http.Transport
	// fresh makes the retry on a new connection. What dropped one idle connection has often
	// dropped them all, and a record must not spend its attempts on finding that out.
	fresh *http.Transport

	url     config.Secret
	timeout time.Duration
	secrets secrets
}

func newClient(settings *config.Connector) *client {
	concurrency, timeout := settings.Concurrency, settings.HTTP.Timeout
	c := &client{
		pooled: newTransport(concurrency, timeout), fresh: newTransport(concurrency, timeout),
		url: settings.HTTP.URL, timeout: timeout, secrets: findSecrets(&settings.HTTP),
	}
	c.fresh.DisableKeepAlives = true
	c.retrying = &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport: c,
			// A followed redirect can become a GET with no body, whose 200 looks like success.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: 1,
		CheckRetry: func(ctx context.Context, _ *http.Response, err error) (bool, error) {
			return err != nil && ctx.Err() == nil && progressOf(ctx).dropped(err), nil
		},
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return retryPause },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return c
}

func newTransport(concurrency int, timeout time.Duration) *http.Transport {
	return &http.Transport{
		Proxy: proxyUnlessReplay,
		// A dial outlives the request that started it, so it needs its own bounds.
		DialContext:            (&net.Dialer{Timeout: timeout}).DialContext,
		TLSHandshakeTimeout:    timeout,
		MaxIdleConnsPerHost:    concurrency,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxResponseHeaderBytes,
		DisableCompression:     true,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingAfter},
	}
}

// proxyUnlessReplay also turns off net/http's own retry, having the only hook that can. It
// replays a request that has an Idempotency-Key on one idle connection after another, so a record
// that makes the target hang up would be sent once for each, and close them all.
func proxyUnlessReplay(request *http.Request) (*url.URL, error) {
	if progressOf(request.Context()).connected.Load() {
		return nil, errDropped
	}
	return http.ProxyFromEnvironment(request)
}

// send authenticates a finished request, signs it under its idempotency key, and sends it with body.
// It returns the response, which the caller closes, or else nil and the outcome.
//
// The request's context is ctx with the deadline. send may add to its header map, but changes no slice in it.
func (c *client) send(ctx context.Context, request *http.Request, body []byte, _ string) (*http.Response, sink.Outcome) {
	traced, progress := track(request.Context())
	response, err := c.do(request.WithContext(traced), body)
	switch {
	case err == nil:
		return response, sink.Outcome{}
	case ctx.Err() != nil:
		return nil, sink.Outcome{Result: sink.Unavailable, Cause: "request cancelled"}
	default:
		return nil, unanswered(err, progress)
	}
}

// authHeaders returns the canonical names of the headers that send sets, which nothing else may.
func (c *client) authHeaders() []string { return nil }

// redact replaces every secret in an answer. Unless text is whole, it may stop in the middle of one.
func (c *client) redact(text string, whole bool) string { return c.secrets.redact(text, whole) }

// do sends request, whose context comes from track. An error may quote the URL and the target.
func (c *client) do(request *http.Request, body []byte) (*http.Response, error) {
	retryable := &retryablehttp.Request{Request: request}
	if len(body) > 0 { // net/http would send an empty one chunked
		if err := retryable.SetBody(body); err != nil {
			return nil, err
		}
	}
	return c.retrying.Do(retryable)
}

// RoundTrip makes one try.
func (c *client) RoundTrip(request *http.Request) (*http.Response, error) {
	transport := c.pooled
	if progress := progressOf(request.Context()); progress.connected.Swap(false) {
		progress.retried = true
		transport = c.fresh
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// http.Client parses this before it asks CheckRedirect, and loses the status if that fails.
	delete(response.Header, "Location")
	return response, nil
}

func (c *client) close() {
	c.pooled.CloseIdleConnections()
	c.fresh.CloseIdleConnections()
}
