// Package reach holds what reseek's network clients share: choosing a proxy, describing a failed connection in words
// that are safe to log, and reading the numbers that servers write. It is for reseek's own use.
package reach

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"reseek/config"
)

// Proxy returns the proxy for request under a proxy setting, or nil for none.
func Proxy(setting config.Secret, request *http.Request) (proxy *url.URL, err error) {
	switch text := setting.Reveal(); text {
	case "none":
	case "":
		proxy, err = http.ProxyFromEnvironment(request)
	default:
		proxy, err = url.Parse(text)
	}
	if err != nil { // err quotes the URL, password included
		return nil, ProxyError("its address is not a URL")
	}
	return proxy, nil
}

// ProxyError is a reason why a proxy cannot be used. It holds no secret.
type ProxyError string

// Error names the proxy as the one at fault.
func (e ProxyError) Error() string { return "proxy: " + string(e) }

// CheckTunnel is a transport's OnProxyConnectResponse. Without it, the error for a refusal would quote the proxy's own text.
func CheckTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode != http.StatusOK {
		return ProxyError(Status(response.StatusCode))
	}
	return nil
}

// Status names a status without the reason phrase, which is the server's to choose.
func Status(code int) string {
	return strings.TrimSpace(strconv.Itoa(code) + " " + http.StatusText(code))
}

// Peer is the other end of a connection.
type Peer struct {
	Name   string // such as "the target"
	URLKey string // the setting that holds its URL
}

// Cause says why no connection was made. It never uses err's own text, which can quote the URL and what the peer sent.
func (p Peer) Cause(err error) string {
	if refusal, ok := errors.AsType[ProxyError](err); ok {
		return refusal.Error()
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		switch op.Op {
		case "proxyconnect":
			return "proxy: " + Peer{"the proxy", "its URL"}.Cause(op.Err)
		case "socks connect":
			if strings.Contains(op.Err.Error(), "authentication") { // these errors have no type
				return "proxy: it refused the user or password"
			}
			return "proxy: it did not connect to " + p.Name
		}
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return "DNS: no such host"
		}
		return "DNS: lookup failed"
	}
	if cause := p.tlsCause(err); cause != "" {
		return "TLS: " + cause
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if TimedOut(err) {
		return "timed out connecting"
	}
	return "cannot connect"
}

// IsTLSFailure reports whether err says that the peer was reached, and that one side refused the other's TLS.
func IsTLSFailure(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return false
	}
	return Peer{}.tlsCause(err) != ""
}

// tlsCause returns "" unless err is a TLS failure.
func (p Peer) tlsCause(err error) string {
	if alert := Alert(err); alert != nil {
		return p.Name + " refused the handshake: " + strings.TrimPrefix(alert.Error(), "tls: ")
	}
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case declinedRenegotiation(err):
		return p.Name + " wants to renegotiate, as some do to ask for a client certificate; set " + p.section() + "tls.renegotiation to true"
	case requiresHTTP1(err):
		return p.Name + " requires HTTP/1.1; set " + p.section() + "tls.renegotiation to true if it wants a client certificate, or else " + p.section() + "version to 1.1"
	case isInvalid && invalid.Reason == x509.Expired:
		return "certificate has expired or is not yet valid"
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return "certificate is signed by an unknown authority"
	case errors.As(err, new(x509.HostnameError)):
		return "certificate is for another host"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "certificate is not valid"
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return p.Name + " does not speak it; check whether " + p.URLKey + " should start with http://"
	default:
		return ""
	}
}

// section returns the section of the peer's settings, such as "http.". It is empty if URLKey has no section.
func (p Peer) section() string { return p.URLKey[:strings.LastIndex(p.URLKey, ".")+1] }

// NeedsRenegotiation reports whether the peer refused a request until there is a second TLS handshake. HTTP/2 has no
// such handshake, so over HTTP/2 the peer demands HTTP/1.1 instead.
func NeedsRenegotiation(err error) bool { return declinedRenegotiation(err) || requiresHTTP1(err) }

// declinedRenegotiation matches the alert's text, since its type is not exported.
func declinedRenegotiation(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "local error" && op.Err.Error() == "tls: no renegotiation"
}

// requiresHTTP1 matches the error's text, since the code can come in the reset of a stream or of the whole connection.
func requiresHTTP1(err error) bool {
	if request, ok := errors.AsType[*url.Error](err); ok { // a record can put any text in the URL
		err = request.Err
	}
	return err != nil && strings.Contains(err.Error(), "HTTP_1_1_REQUIRED")
}

// Alert returns the TLS alert with which the peer refused the connection, or nil. In TLS 1.3, an alert can come after
// the client has finished its handshake.
func Alert(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return op.Err
	}
	return nil
}

// TimedOut reports whether err is a timeout.
func TimedOut(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return errors.Is(err, context.DeadlineExceeded) || ok && network.Timeout()
}
