package httpsink

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"reseek/config"
	"reseek/config/reach"
	"reseek/connector/internal/wait"
	"reseek/connector/sink"
)

const retryPause = 10 * time.Millisecond

// noHeader is the header that http.Client sees, and RoundTrip swaps in the real one. This saves the copy that
// http.Client makes of every header in case of a redirect.
var noHeader = http.Header{}

// client sends a request. It sends the request a second time if the connection breaks before any answer, or if the
// target refuses the token and a new one can be had. Every other retry is left to the retry worker.
//
// client is its own RoundTripper, and must have no CloseIdleConnections method. go-retryablehttp would call that method
// after every failure, and so empty the pool.
type client struct {
	settings    *config.HTTP
	retrying    *retryablehttp.Client
	transports  *transportManager
	credentials *credentialStore
	login       login // nil without OAuth2 or SigV4

	// The scope that an outcome names when no token can be had, and when a TLS handshake fails.
	tokenScope, tlsScope sink.ScopeKind
}

func newClient(settings *config.HTTP, transports *transportManager, login login) *client {
	c := &client{
		settings: settings, transports: transports, credentials: newCredentialStore(settings), login: login,
		tokenScope: sink.TokenServerScope, tlsScope: sink.TargetScope,
	}
	c.retrying = &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport: c,
			// A followed redirect can become a GET with no body, whose 200 looks like success.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: 1,
		CheckRetry: func(ctx context.Context, _ *http.Response, err error) (bool, error) {
			return err != nil && ctx.Err() == nil && tryTraceOf(ctx).brokeBeforeAnswer(err) && !tryTraceOf(ctx).retried, nil
		},
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return retryPause },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return c
}

// send authenticates a finished request, signs it under its idempotency key, and sends it.
// It returns the response, which the caller closes, or else nil and the outcome.
//
// send may add to the request's header map, but changes no slice in it.
func (c *client) send(m message) (r *response, outcome sink.Outcome) {
	c.credentials.current().apply(m.request.Header, m.key, m.body)
	if c.login == nil {
		r, outcome = c.exchange(m)
	} else {
		r, outcome = c.login.exchange(c, m)
	}
	if r == nil && m.request.Context().Err() != nil {
		outcome = cancelled
	}
	return r, outcome
}

// authHeaders returns the canonical names of the headers that send sets. Neither a record nor a template may set them.
func (c *client) authHeaders() []string { return c.credentials.headerNames() }

// redact replaces every secret in an answer. If whole is false, text was cut short, and may end in the middle of a secret.
func (c *client) redact(text string, whole bool) string {
	return c.credentials.secrets().redact(text, whole)
}

// exchange sends m by the fast path if it can, and otherwise with net/http. The retry after a broken connection always
// uses net/http.
func (c *client) exchange(m message) (*response, sink.Outcome) {
	r, failure, tried := c.tryFast(m)
	if r != nil {
		return r, sink.Outcome{}
	}
	p := newTryTrace(m)
	if tried {
		p.connected.Store(failure.connected)
		p.answering.Store(failure.answering)
		p.certSuspected = failure.certSuspected
		if !p.brokeBeforeAnswer(failure.err) {
			return nil, c.unansweredOutcome(failure.err, p)
		}
		wait.Sleep(m.request.Context(), min(retryPause, time.Until(m.due)))
		if m.request.Context().Err() != nil || !time.Now().Before(m.due) {
			return nil, c.unansweredOutcome(failure.err, p)
		}
	}
	return c.exchangeStandard(m, p)
}

func (c *client) unansweredOutcome(err error, p *tryTrace) sink.Outcome {
	outcome := unansweredOutcome(err, p)
	if outcome.Result == sink.Unreachable && reach.IsTLSFailure(err) {
		outcome.Scope.Kind = c.tlsScope
	}
	return outcome
}

// exchangeStandard sends m with net/http. If p describes a fast try whose connection broke, this call is the only retry.
func (c *client) exchangeStandard(m message, p *tryTrace) (*response, sink.Outcome) {
	ctx, cancel := context.WithDeadline(m.request.Context(), m.due)
	request := m.request.WithContext(p.attach(ctx))
	request.Header = noHeader
	answer, err := c.do(request, m.body) //nolint:bodyclose // the caller does
	if err != nil {
		cancel()
		return nil, c.unansweredOutcome(err, p)
	}
	r := &response{body: notifyingBody{answer.Body, cancel}, interrupt: cancel}
	r.copyHeaders(answer)
	// A 407 from the proxy is an outage. Taken as the target's answer, it would dead-letter every record.
	if r.status == http.StatusProxyAuthRequired {
		if proxy, _ := c.transports.proxy(request); relays(proxy, request.URL) {
			r.skipBody()
			return nil, unreachable(sink.TargetScope, reach.ProxyError(reach.Status(r.status)).Error())
		}
	}
	return r, sink.Outcome{}
}

// do sends request, whose context comes from tryTrace.attach. An error may quote the URL and the target.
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
	set, trace := c.transports.current(), tryTraceOf(request.Context())
	request.Header = trace.header
	transport := c.transports.choose(set, request)
	isRetry := trace.connected.Swap(false)
	if isRetry {
		trace.retried = true
		transport = cloneTransport(set.fresh)
	}
	trace.buffer.started.Add(1)
	response, err := transport.RoundTrip(request)
	if errors.Is(err, context.Canceled) { // HTTP/2 reports a time-out as a cancellation too
		err = cmp.Or(context.Cause(request.Context()), err)
	}
	if err != nil {
		trace.certSuspected = set.mayHaveRefusedCert(request)
		if trace.connected.Load() && reach.TimedOut(err) {
			c.transports.abandonSilent(set, trace.conn)
		}
		return nil, err
	}
	set.noteAnswered()
	set.noteProtocol(request, response)
	// http.Client parses Location before it asks CheckRedirect, and loses the status if the header is malformed.
	delete(response.Header, "Location")
	return response, nil
}

func (c *client) close() {
	c.transports.close()
	if c.login != nil {
		c.login.Close()
	}
}
