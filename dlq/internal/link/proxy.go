package link

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/proxy"

	"reseek/config"
)

const (
	maxProxyAnswer   = 16 << 10
	proxyLoginRemedy = "put the right user:password@ in kafka.proxy"
	proxyRouteRemedy = "see that the broker runs and that the proxy allows its address and port"
)

// tunnel connects to address through the proxy. Its errors name the proxy by host and port alone.
func tunnel(ctx context.Context, proxyURL config.Secret, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	u, err := url.Parse(proxyURL.Reveal())
	if err != nil {
		return nil, &Error{Problem: "is behind a proxy whose URL is not valid", Remedy: "correct kafka.proxy"}
	}
	open, port := openSOCKS, "1080"
	if u.Scheme == "http" {
		open, port = openHTTP, "80"
	}
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", u.Host)
	if err != nil {
		return nil, proxyError(u, "cannot be reached ("+rootCause(err)+")", "correct kafka.proxy, or see that the proxy runs")
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	err = open(conn, u, address)
	if inTime := stop(); !inTime {
		err = proxyError(u, "makes no connection in "+stepTimeout.String(), "check the scheme of kafka.proxy, and "+proxyRouteRemedy)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func proxyError(u *url.URL, problem, remedy string) error {
	return &Error{Problem: "is behind proxy " + u.Host + ", which " + problem, Remedy: remedy}
}

func openHTTP(conn net.Conn, u *url.URL, address string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if u.User != nil {
		password, _ := u.User.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return proxyError(u, "hangs up", "correct kafka.proxy")
	}
	// A broker never speaks first, so the buffered reader cannot swallow any of the tunnel's bytes. The proxy's own text stays
	// out of errors, since it could repeat the password.
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProxyAnswer)), req) //nolint:bodyclose // the body is the tunnel
	switch {
	case err != nil:
		return proxyError(u, "does not answer as an HTTP proxy does", "check the scheme and port of kafka.proxy")
	case resp.StatusCode == http.StatusProxyAuthRequired:
		return proxyError(u, "refuses the login", proxyLoginRemedy)
	case resp.StatusCode/100 != 2:
		return proxyError(u, fmt.Sprintf("answers CONNECT with status %d", resp.StatusCode), proxyRouteRemedy)
	}
	return nil
}

// openSOCKS leaves names to the proxy under either scheme, as net/http does.
func openSOCKS(conn net.Conn, u *url.URL, address string) error {
	dialer, err := proxy.FromURL(u, dialled{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", address)
	}
	if err == nil {
		return nil
	}
	switch cause := rootCause(err); { // the library's errors have no types
	case strings.Contains(cause, "authentication"), strings.Contains(cause, "username/password"):
		return proxyError(u, "refuses the login", proxyLoginRemedy)
	case strings.HasPrefix(cause, "unknown error "):
		return proxyError(u, "answers "+strings.TrimPrefix(cause, "unknown error "), proxyRouteRemedy)
	}
	return proxyError(u, "does not answer as a SOCKS5 proxy does", "check the scheme and port of kafka.proxy")
}

// dialled hands the SOCKS library a connection that is already made.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }

func rootCause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}
