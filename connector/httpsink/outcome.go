package httpsink

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"

	"reseek/connector/sink"
)

// resultOf is the answer table.
func resultOf(status int) sink.Result {
	switch status {
	case http.StatusUnauthorized, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return sink.Unavailable
	case http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusRequestTimeout,
		http.StatusConflict, http.StatusUnsupportedMediaType, http.StatusTooEarly:
		return sink.Failed
	}
	switch status / 100 {
	case 2:
		return sink.Delivered
	case 4:
		return sink.Rejected
	default:
		return sink.Failed
	}
}

func statusCause(status int) string {
	return strings.TrimSpace(strconv.Itoa(status) + " " + http.StatusText(status))
}

// unanswered judges a request that got no status. The cause is never err's
// text, which can quote the URL and whatever the target sent.
func unanswered(err error, p *progress) sink.Outcome {
	switch {
	case !p.reached(err) && p.retried:
		// The target may have seen the first try, and has gone away since.
		return sink.Outcome{Result: sink.Unavailable, Cause: "connection broken, then " + connectCause(err)}
	case !p.reached(err):
		return sink.Outcome{Result: sink.Unreachable, Cause: connectCause(err)}
	case timedOut(err):
		return sink.Outcome{Result: sink.Unavailable, Cause: "timed out waiting for an answer"}
	case p.dropped(err):
		return sink.Outcome{Result: sink.Failed, Cause: "connection broken"}
	default:
		return sink.Outcome{Result: sink.Failed, Cause: "response headers malformed, cut short or too large"}
	}
}

func connectCause(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return "DNS: no such host"
		}
		return "DNS: lookup failed"
	}
	if cause := tlsCause(err); cause != "" {
		return "TLS: " + cause
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if timedOut(err) {
		return "timed out connecting"
	}
	return "cannot connect"
}

// tlsCause returns "" unless err is a TLS failure.
func tlsCause(err error) string {
	if alert := tlsAlert(err); alert != nil {
		return "the target refused the handshake: " + strings.TrimPrefix(alert.Error(), "tls: ")
	}
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case isInvalid && invalid.Reason == x509.Expired:
		return "certificate has expired or is not yet valid"
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return "certificate is signed by an unknown authority"
	case errors.As(err, new(x509.HostnameError)):
		return "certificate is for another host"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "certificate is not valid"
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return "the target does not speak it; check whether http.url should start with http://"
	default:
		return ""
	}
}

func timedOut(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return errors.Is(err, context.DeadlineExceeded) || ok && network.Timeout()
}

// commonHeaderLimit is about where nginx, Apache httpd and Tomcat refuse a request's headers by default.
const commonHeaderLimit = 8 << 10

// sizeHint points to a large key or forwarded header as a likely reason for a
// failure. Few targets say so: most answer 400 or hang up.
func sizeHint(outcome sink.Outcome, header http.Header) string {
	if outcome.Result != sink.Rejected && outcome.Result != sink.Failed {
		return ""
	}
	size := 0
	for name, values := range header {
		for _, value := range values {
			size += len(name) + len(": \r\n") + len(value)
		}
	}
	if size <= commonHeaderLimit {
		return ""
	}
	return fmt.Sprintf(" (the key and headers take %d KiB, which may be over the target's limit)", size>>10)
}
