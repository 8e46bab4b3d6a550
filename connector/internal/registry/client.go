package registry

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/twmb/franz-go/pkg/sr"

	"reseek/config"
	"reseek/config/oauth"
	"reseek/config/reach"
)

const (
	maxAnswerBytes = 2 * maxSchemaBytes // a schema is quoted in JSON
	maxHeaderBytes = 64 << 10
	retryPause     = 100 * time.Millisecond
)

// client asks the registry, with the settings as they are at the time.
type client struct {
	settings *config.SchemaRegistry
	tls      *config.TLSSource
	tokens   *oauth.Source // nil without OAuth2
}

func newClient(settings *config.SchemaRegistry) *client {
	c := &client{settings: settings, tls: settings.TLS.Source()}
	if settings.OAuth2.IsSet() {
		c.tokens = oauth.NewSource(settings.OAuth2)
	}
	return c
}

func (c *client) close() {
	if c.tokens != nil {
		c.tokens.Close()
	}
}

// open returns the API for one lookup, and a function that closes its connections. No connection is reused: lookups are
// rare, and each one thus uses the current certificates.
func (c *client) open(at address) (_ schemaAPI, closeConns func(), err error) {
	transport := &http.Transport{
		Proxy:                  func(r *http.Request) (*url.URL, error) { return reach.Proxy(c.settings.Proxy, r) },
		OnProxyConnectResponse: reach.CheckTunnel,
		TLSClientConfig:        c.tls.Current().Clone(),
		TLSHandshakeTimeout:    c.settings.Timeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	// A redirect could take the credentials elsewhere, or lead to a 404 that is not this registry's.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	retrying := &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: &login{c, transport}, CheckRedirect: noRedirects},
		RetryMax:   1, // anything slower is left to the retry worker
		CheckRetry: func(ctx context.Context, response *http.Response, err error) (bool, error) {
			return ctx.Err() == nil && (err != nil || response.StatusCode >= http.StatusInternalServerError), nil
		},
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return retryPause },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	base, accept := c.settings.URL.Reveal(), "application/vnd.schemaregistry.v1+json"
	if at.isApicurioID() {
		base, accept = compatibilityPath.ReplaceAllLiteralString(base, apicurioPath), "*/*"
	}
	api, err := sr.NewClient(sr.URLs(base), sr.UserAgent("reseek"),
		sr.HTTPClient(&http.Client{Transport: &retryablehttp.RoundTripper{Client: retrying}, CheckRedirect: noRedirects}),
		sr.PreReq(func(request *http.Request) error {
			request.Header.Set("Accept", accept)
			for name, value := range c.settings.Headers {
				request.Header.Set(name, value.Reveal())
			}
			return nil
		}))
	switch {
	case err != nil:
		return nil, nil, c.outage(notARegistry)
	case at.isApicurioID():
		return apicurioAPI{c, api}, transport.CloseIdleConnections, nil
	}
	return confluentAPI{c, api}, transport.CloseIdleConnections, nil
}

// ask makes one request. The error is errMissing for a 404 that isMissing recognizes as the registry's own answer.
// Every other error is an outage.
func (c *client) ask(ctx context.Context, api *sr.Client, path string, into any, isMissing func(*sr.ResponseError) bool) error {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	err := api.Do(ctx, http.MethodGet, path, nil, into)
	switch answer, answered := errors.AsType[*sr.ResponseError](err); {
	case answered && answer.StatusCode == http.StatusNotFound && isMissing(answer):
		return errMissing
	case err != nil:
		failure := c.outage(describeFailure(err))
		failure.declined = answered && isDeclineStatus(answer.StatusCode)
		return failure
	}
	return nil
}

// tokenError is the token server's failure, whose text is safe to log.
type tokenError struct{ error }

// login adds the credentials to a request, which has no body.
type login struct {
	*client
	next http.RoundTripper
}

func (l *login) RoundTrip(request *http.Request) (*http.Response, error) {
	if l.tokens == nil {
		return l.send(request, l.settings.Token.Reveal())
	}
	token, err := l.tokens.Token(request.Context())
	if err != nil {
		return nil, tokenError{err}
	}
	response, err := l.send(request, token)
	if err != nil || !refusesCredentials(response.StatusCode) {
		return response, err
	}
	renewed, err := l.tokens.Replace(request.Context(), token)
	if err == nil && renewed == token {
		return response, nil
	}
	_ = response.Body.Close()
	if err != nil {
		return nil, tokenError{err}
	}
	response, err = l.send(request, renewed)
	if err == nil {
		l.tokens.Resent(renewed, !refusesCredentials(response.StatusCode))
	}
	return response, err
}

func refusesCredentials(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

func (l *login) send(request *http.Request, token string) (*http.Response, error) {
	request = request.Clone(request.Context())
	switch {
	case l.tokens != nil:
		request.Header.Set("Authorization", l.tokens.Authorization(token))
	case token != "":
		request.Header.Set("Authorization", "Bearer "+token)
	case l.settings.Username.IsSet():
		request.SetBasicAuth(l.settings.Username.Reveal(), l.settings.Password.Reveal())
	}
	response, err := l.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}
