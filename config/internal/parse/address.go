package parse

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// Broker accepts host or host:port, and returns host:port.
func Broker(text string) (string, error) {
	if strings.Contains(text, "@") {
		return "", errors.New("holds credentials, which this release cannot use; give host:port")
	}
	if scheme, rest, ok := strings.Cut(text, "://"); ok {
		switch strings.ToUpper(scheme) {
		case "PLAINTEXT":
			text = rest
		case "SSL", "SASL_SSL", "SASL_PLAINTEXT":
			return "", errors.New("needs TLS or SASL, which this release lacks; give the host:port of a PLAINTEXT listener")
		default:
			return "", errors.New("is a URL; remove the scheme and give host:port")
		}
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
