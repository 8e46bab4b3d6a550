package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"reseek/config"
)

// access decides who may use the server.
type access struct {
	// loopback goes by the address that is bound and not by the peer's, which
	// is loopback for the whole world when a proxy runs beside the process.
	loopback   bool
	listenHost string
	token      config.Secret
}

func newAccess(settings config.Admin, bound netip.Addr) access {
	return access{loopback: bound.IsLoopback(), listenHost: hostname(settings.Listen), token: settings.Token}
}

// screen keeps web pages away from every route on loopback. A page in a local browser
// can send a request there, or read an answer by pointing a name of its own at 127.0.0.1.
func (a access) screen(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case a.loopback && !a.ownHost(r.Host):
			writeError(w, http.StatusForbidden, "the Host header names another machine; use localhost or 127.0.0.1, "+
				"or set admin.listen to an address off loopback, with admin.token")
		case a.loopback && crossSite(r):
			refuseCrossSite(w)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// guard protects every route but the probes and metrics.
func (a access) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token := a.token.Reveal(); {
		case crossSite(r): // a browser adds a password that it remembers
			refuseCrossSite(w)
		case token == "" && !a.loopback:
			writeError(w, http.StatusForbidden, "off loopback, this route needs a token and none is configured; "+
				"set admin.token (RESEEK_ADMIN__TOKEN) and send it as Authorization: Bearer TOKEN")
		case token != "" && !sameSecret(token, credential(r)):
			w.Header().Set("WWW-Authenticate", `Bearer realm="reseek"`)
			writeError(w, http.StatusUnauthorized, "the token is missing or wrong; send admin.token as Authorization: Bearer TOKEN")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// ownHost allows any port, for the sake of tunnels, and no host at all, which no browser sends.
func (a access) ownHost(header string) bool {
	host := hostname(header)
	address, err := netip.ParseAddr(host)
	return header == "" || host == "localhost" || host == a.listenHost || err == nil && address.IsLoopback()
}

func hostname(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

// crossSite reports whether a browser sent r for a page of another origin.
// Unlike http.CrossOriginProtection, it does not let a GET through.
func crossSite(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	if r.Header.Get("Origin") == "" {
		return false
	}
	origin, err := url.Parse(r.Header.Get("Origin"))
	return err != nil || origin.Host == "" || !strings.EqualFold(origin.Host, r.Host)
}

func refuseCrossSite(w http.ResponseWriter) {
	writeError(w, http.StatusForbidden, "a request from another site's page is refused; enter the address yourself, or use curl")
}

// credential also takes the token as a password, which is all that many Kafka Connect monitors can send.
func credential(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// sameSecret compares hashes, so that its time does not even tell the length.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
