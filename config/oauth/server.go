package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"reseek/config"
	"reseek/config/internal/renew"
	"reseek/config/reach"
)

const (
	timeout       = 10 * time.Second // for a request and its one retry
	retryPause    = 100 * time.Millisecond
	maxRetryAfter = time.Minute
	maxAnswer     = 64 << 10 // for the headers, and again for the body
)

var errTooLarge = errors.New("the answer is larger than 64 KiB; check token_url")

// server asks the token server. It reads the secrets at each request, so rotated ones apply.
type server struct {
	settings config.OAuth2
	tls      *config.TLSSource
}

// name returns how errors refer to the token server.
func (s server) name() string {
	if u, err := url.Parse(s.settings.TokenURL.Reveal()); err == nil {
		return "token server " + u.Host
	}
	return "token server"
}

func (s server) fetch(ctx context.Context) (grant, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	exchange := &exchange{transport: s.transport()}
	defer exchange.transport.CloseIdleConnections()
	response, err := exchange.send(ctx, &s.settings)
	if err != nil {
		return grant{}, &renew.Failure{Issuer: s.name(), Cause: exchange.explain(err)}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // RoundTrip has it in memory
	g, err := readAnswer(&s.settings, response.StatusCode, body)
	if err != nil {
		return grant{}, &renew.Failure{Issuer: s.name(), Cause: err.Error(), RetryAfter: retryAfter(response.Header)}
	}
	return g, nil
}

func retryAfter(header http.Header) time.Duration {
	seconds, _ := parseSeconds(header.Get("Retry-After"))
	return min(max(seconds, 0), maxRetryAfter)
}

func newRequest(ctx context.Context, o *config.OAuth2) (*http.Request, error) {
	form := url.Values{}
	form.Set(cmp.Or(o.Fields.GrantType, "grant_type"), "client_credentials")
	if len(o.Scopes) > 0 {
		form.Set("scope", strings.Join(o.Scopes, " "))
	}
	for name, value := range o.Params {
		form.Set(name, value.Reveal())
	}
	id, secret := o.ClientID.Reveal(), o.ClientSecret.Reveal()
	inBody := o.SecretInBody || secret == ""
	if inBody && id != "" {
		form.Set(cmp.Or(o.Fields.ClientID, "client_id"), id)
	}
	if inBody && secret != "" {
		form.Set(cmp.Or(o.Fields.ClientSecret, "client_secret"), secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, o.TokenURL.Reveal(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "reseek")
	switch {
	case inBody:
	case o.BasicUnencoded:
		request.SetBasicAuth(id, secret)
	default:
		request.SetBasicAuth(url.QueryEscape(id), url.QueryEscape(secret))
	}
	return request, nil
}

// transport returns a transport for one request. Requests are rare, and each must use the current certificates.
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

// exchange is one request for a token, which is tried again once after a broken connection or a 5xx.
type exchange struct {
	transport *http.Transport
	answered  bool // the last try got a status
}

func (e *exchange) send(ctx context.Context, settings *config.OAuth2) (*http.Response, error) {
	request, err := newRequest(ctx, settings)
	if err != nil {
		return nil, err
	}
	return e.client().Do(request)
}

// explain says why the request failed. It never uses err's own text, which can quote the URL.
func (e *exchange) explain(err error) string {
	switch {
	case errors.Is(err, errTooLarge):
		return errTooLarge.Error()
	case reach.TimedOut(err):
		return "timed out"
	case e.answered:
		return errNoToken.Error()
	}
	return reach.Peer{Name: "it", URLKey: "token_url"}.Cause(err)
}

func (e *exchange) client() *http.Client {
	// A redirect would take the client's secret to wherever it points.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{CheckRedirect: noRedirect, Transport: &retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		HTTPClient: &http.Client{CheckRedirect: noRedirect, Transport: e},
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
	response, err := e.transport.RoundTrip(request)
	e.answered = err == nil
	if err != nil {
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
	response.Header.Del("Location") // http.Client loses the status if it cannot parse this
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
