package link

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/config/reach"
)

// Error is a failure to reach a broker or to log in. It holds no secret.
type Error struct {
	Problem string // continues a sentence whose subject is the broker
	Remedy  string
	kind    error // nil unless the broker gave one
}

func (e *Error) Error() string { return "the Kafka broker " + e.Problem + "; " + e.Remedy }

// Unwrap gives the broker's error code. The words that came with it are dropped, since they could repeat a credential.
func (e *Error) Unwrap() error { return e.kind }

// Explain returns an *Error in place of a client's error that the settings can cure, and any other as it is.
func Explain(settings config.Connection, err error) error {
	if err == nil {
		return nil
	}
	switch mechanism := settings.SASL.Mechanism; {
	case errors.As(err, new(*Error)):
		return err
	case errors.Is(err, kerr.SaslAuthenticationFailed) && mechanism == config.SASLOAuthBearer:
		return &Error{"refuses the OAUTHBEARER token", "correct kafka.sasl.token or kafka.sasl.oauth2, and kafka.sasl.extensions; " +
			"the broker's log says whether the token has expired or has the wrong issuer, audience or scope", kerr.SaslAuthenticationFailed}
	case errors.Is(err, kerr.SaslAuthenticationFailed) && mechanism == config.SASLAWSIAM:
		return &Error{"refuses the AWS_MSK_IAM login", "allow reseek's role kafka-cluster:Connect on this cluster, " +
			"and see that kafka.sasl.aws.region and this machine's clock are right", kerr.SaslAuthenticationFailed}
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return &Error{fmt.Sprintf("refuses the %s login", mechanism),
			"correct kafka.sasl.username and kafka.sasl.password, and see that the user exists for this mechanism", kerr.SaslAuthenticationFailed}
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return &Error{fmt.Sprintf("does not offer %s", mechanism),
			"set kafka.sasl.mechanism to one of its sasl.enabled.mechanisms", kerr.UnsupportedSaslMechanism}
	case errors.Is(err, kerr.IllegalSaslState):
		return &Error{"expects no login", "remove kafka.sasl, or give the address of a SASL listener", kerr.IllegalSaslState}
	case reach.Alert(err) != nil: // under TLS 1.3, the verdict on a client's certificate comes after the handshake
		return handshakeError(settings, err)
	case !settings.UseTLS && strings.Contains(err.Error(), "tls alert record"): // the client's error has no exported type
		return &Error{Problem: "wants TLS", Remedy: "set kafka.tls.enabled, or kafka.tls.ca_file if its authority is a private one"}
	case errors.As(err, new(*kgo.ErrFirstReadEOF)):
		return explainHangUp(settings, err)
	}
	return err
}

// explainHangUp guesses why a broker closed a new connection. That is the only sign a broker gives to a client that lacks
// TLS or a login.
func explainHangUp(settings config.Connection, err error) error {
	const problem, ask = "hangs up on a new connection", ", as reseek check can tell"
	switch hasLogin := settings.SASL.Mechanism != ""; {
	case !settings.UseTLS && !hasLogin:
		return &Error{Problem: problem, Remedy: "unless it is restarting, it needs kafka.tls or kafka.sasl" + ask}
	case !settings.UseTLS:
		return &Error{Problem: problem, Remedy: "unless it is restarting, it needs kafka.tls" + ask}
	case !hasLogin:
		return &Error{Problem: problem, Remedy: "unless it is restarting, it needs kafka.sasl" + ask}
	}
	return err
}

func handshakeError(settings config.Connection, err error) *Error {
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return &Error{Problem: fmt.Sprintf("has a certificate that is not for %q", mismatch.Host),
			Remedy: "reach it by a name that the certificate has, or set kafka.tls.server_name to one"}
	}
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return &Error{Problem: fmt.Sprintf("has a certificate from an authority that is not trusted (%q)", unknown.Cert.Issuer),
			Remedy: "put that authority's certificate in kafka.tls.ca_file"}
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{Problem: fmt.Sprintf("has a certificate that is not valid (%v)", invalid.Err),
			Remedy: "renew it, or correct kafka.tls.ca_file or this machine's clock"}
	}
	switch alert := reach.Alert(err); {
	case alert == nil:
		return &Error{Problem: "does not complete a TLS handshake (" + rootCause(err) + ")",
			Remedy: "unless it is restarting, give the address of a TLS listener, or turn kafka.tls off"}
	case settings.TLS.Cert.IsSet():
		return &Error{Problem: "refuses the TLS connection (" + alert.Error() + ")",
			Remedy: "give kafka.tls.cert a certificate that is in date and from an authority that the broker trusts"}
	default:
		return &Error{Problem: "refuses the TLS connection (" + alert.Error() + ")",
			Remedy: "if it wants a client certificate, set kafka.tls.cert_file and kafka.tls.key_file"}
	}
}
