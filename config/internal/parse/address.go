package parse

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Protocol is one of Kafka's security protocols.
type Protocol string

// TLS reports whether the protocol encrypts.
func (p Protocol) TLS() bool { return strings.HasSuffix(string(p), "SSL") }

// SASL reports whether the protocol has a login.
func (p Protocol) SASL() bool { return strings.HasPrefix(string(p), "SASL") }

// CutProtocol splits the protocol, if there is one, from a broker's address.
func CutProtocol(text string) (protocol Protocol, address string) {
	scheme, rest, ok := strings.Cut(text, "://")
	if protocol := Protocol(strings.ToUpper(scheme)); ok && slices.Contains(protocols, protocol) {
		return protocol, rest
	}
	return "", text
}

var protocols = []Protocol{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}

// Seed accepts a broker's address that may start with any protocol, and returns host:port.
func Seed(text string) (string, error) {
	_, address := CutProtocol(text)
	return Broker(address)
}

// Broker accepts host or host:port, and returns host:port.
func Broker(text string) (string, error) {
	switch protocol, address := CutProtocol(text); {
	case strings.Contains(text, "@"):
		return "", errors.New("holds credentials; give host:port, and put them in sasl.username and sasl.password")
	case protocol == "PLAINTEXT":
		text = address
	case strings.Contains(text, "://"):
		return "", errors.New("is a URL; remove the scheme and give host:port, with SSL:// or SASL_SSL:// in front if it needs TLS or SASL")
	}
	if !strings.Contains(text, ":") || strings.HasSuffix(text, "]") {
		text += ":9092"
	}
	host, port, err := net.SplitHostPort(text)
	switch {
	case err != nil || !validHost(host) || strings.Trim(host, "0123456789") == "":
		return "", errors.New("is not host:port; write it like kafka:9092 or [::1]:9092, with commas between brokers")
	case !validPort(port, 1):
		return "", errPort
	}
	return net.JoinHostPort(host, port), nil
}

// BrokerProxy accepts the URL of a proxy that can carry any TCP connection.
func BrokerProxy(text string) (string, error) {
	const form = "write it like socks5h://proxy:1080 or http://user:password@proxy:3128"
	switch u, err := url.Parse(text); {
	case err != nil || u.RawQuery != "" || u.Fragment != "" || strings.Trim(u.Path, "/") != "": // err quotes the URL
		return "", errors.New("is not a proxy's URL; " + form + ", and percent-encode any symbols in the password")
	case !slices.Contains([]string{"socks5", "socks5h", "http"}, u.Scheme):
		return "", errors.New("does not start with socks5://, socks5h:// or http://; " + form)
	case !validHost(u.Hostname()):
		return "", errors.New("has no host; " + form)
	case u.Port() != "" && !validPort(u.Port(), 1):
		return "", errPort
	}
	return text, nil
}

// Listen accepts an address to listen on, or off, which it returns as "".
func Listen(text string) (string, error) {
	// Tools that rewrite YAML turn an unquoted off into false.
	if strings.EqualFold(text, "off") || strings.EqualFold(text, "false") {
		return "", nil
	}
	host, port, err := net.SplitHostPort(text)
	switch {
	case err != nil || strings.Contains(text, "/") || host != "" && !validHost(host):
		return "", errors.New(`is not host:port; write it like 127.0.0.1:8480, or :8480 for every interface, or "off"`)
	case !validPort(port, 0):
		return "", errPort
	}
	return text, nil
}

var (
	hostName = regexp.MustCompile(`^\w[\w.-]*$`)
	errPort  = errors.New("has a bad port; use a number from 1 to 65535")
)

func validHost(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || hostName.MatchString(host)
}

func validPort(text string, least uint64) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port >= least
}
