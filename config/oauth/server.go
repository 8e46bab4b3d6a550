package oauth

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"reseek/config"
	"reseek/config/reach"
)

const (
	timeout       = 10 * time.Second // for a request and its one retry
	retryPause    = 100 * time.Millisecond
	maxRetryAfter = time.Minute
	maxAnswer     = 64 << 10 // for the headers, and again for the body
)

var (
	errTooLarge = errors.New("the answer is larger than 64 KiB; check token_url")
	// errorCodes are those of RFC 6749 and RFC 8707. Any other text may echo a secret.
	errorCodes = []string{
		"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type",
		"invalid_scope", "invalid_target", "access_denied", "server_error", "temporarily_unavailable",
	}
)

// server asks the token server, with the settings as they are at the time.
type server struct {
	settings config.OAuth2
	tls      *config.TLSSource
}

type grant struct {
	token    string
	lifetime time.Duration // 0 if the server named none
}

// failure is an error that is safe to log.
type failure struct {
	host, cause string
	retryAfter  time.Duration
	wrapped     error // a context's
}

func (f *failure) Error() string { return "token server " + f.host + ": " + f.cause }
func (f *failure) Unwrap() error { return f.wrapped }

func (s server) host() string {
	if u, err := url.Parse(s.settings.TokenURL.Reveal()); err == nil {
		return u.Host
	}
	return ""
}

func (s server) fetch(ctx context.Context) (grant, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	exchange := &exchange{transport: s.transport()}
	defer exchange.transport.CloseIdleConnections()
	token, err := s.request().Token(context.WithValue(ctx, oauth2.HTTPClient, exchange.client()))
	if err != nil {
		return grant{}, s.explain(err, exchange)
	}
	if strings.ContainsFunc(token.AccessToken, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return grant{}, &failure{host: s.host(), cause: "the token has characters that a header cannot carry"}
	}
	g := grant{token: token.AccessToken}
	if !token.Expiry.IsZero() {
		g.lifetime = max(time.Until(token.Expiry), time.Second)
	}
	return g, nil
}

func (s server) request() *clientcredentials.Config {
	o := &s.settings
	request := &clientcredentials.Config{
		TokenURL: o.TokenURL.Reveal(), ClientID: o.ClientID.Reveal(), ClientSecret: o.ClientSecret.Reveal(),
		Scopes: o.Scopes, EndpointParams: url.Values{}, AuthStyle: oauth2.AuthStyleInHeader,
	}
	if o.SecretInBody || !o.ClientSecret.IsSet() {
		request.AuthStyle = oauth2.AuthStyleInParams
	}
	for name, value := range o.Params {
		request.EndpointParams.Set(name, value.Reveal())
	}
	return request
}

// transport keeps no connection: requests are rare, and each sees the current certificates.
func (s server) transport() *http.Transport {
	return &http.Transport{
		Proxy:                  func(r *http.Request) (*url.URL, error) { return reach.Proxy(s.settings.Proxy, r) },
		OnProxyConnectResponse: reach.CheckTunnel,
		TLSClientConfig:        s.tls.Current().Clone(),
		TLSHandshakeTimeout:    timeout,
		MaxResponseHeaderBytes: maxAnswer,
		DisableKeepAlives:      true,
	}
}

func (s server) explain(err error, e *exchange) error {
	f := &failure{host: s.host()}
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case refused:
		f.cause = reach.Status(refusal.Response.StatusCode)
		if slices.Contains(errorCodes, refusal.ErrorCode) {
			f.cause += " (" + refusal.ErrorCode + ")"
		}
		if seconds, err := strconv.ParseUint(refusal.Response.Header.Get("Retry-After"), 10, 31); err == nil {
			f.retryAfter = min(time.Duration(seconds)*time.Second, maxRetryAfter)
		}
	case errors.Is(err, errTooLarge):
		f.cause = errTooLarge.Error()
	case reach.TimedOut(err):
		f.cause = "timed out"
	case e.answered:
		f.cause = "the answer is not a token response; check token_url"
	default:
		f.cause = reach.Peer{Name: "it", URLKey: "token_url"}.Cause(err)
	}
	return f
}

// exchange is one request for a token, which is tried again once after a broken connection or a 5xx.
type exchange struct {
	transport *http.Transport
	answered  bool // the last try got a status
}

func (e *exchange) client() *http.Client {
	// A redirect would take the client's secret to wherever it points.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{CheckRedirect: stay, Transport: &retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		HTTPClient: &http.Client{CheckRedirect: stay, Transport: e},
		RetryMax:   1,
		CheckRetry: func(ctx context.Context, response *http.Response, err error) (bool, error) {
			if err != nil {
				return ctx.Err() == nil && !errors.Is(err, errTooLarge), nil
			}
			return response.StatusCode >= 500 && response.Header.Get("Retry-After") == "", nil
		},
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return retryPause },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}}}
}

// RoundTrip makes one try, and reads its whole answer.
func (e *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "reseek")
	response, err := e.transport.RoundTrip(request)
	if e.answered = err == nil; err != nil {
		return nil, err
	}
	stream := response.Body
	defer stream.Close()
	// After a 101 the body is the bare connection, which the context does not interrupt.
	defer context.AfterFunc(request.Context(), func() { _ = stream.Close() })()
	body, err := io.ReadAll(io.LimitReader(stream, maxAnswer+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > maxAnswer && response.StatusCode/100 == 2:
		return nil, errTooLarge
	}
	// x/oauth2 takes text/plain for a form, and servers that name no type get that one.
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); bytes.HasPrefix(body, []byte("{")) {
		response.Header.Set("Content-Type", "application/json")
	}
	response.Header.Del("Location") // http.Client loses the status if it cannot parse this
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
