package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"reseek/cmd/reseek/internal/api"
	"reseek/cmd/reseek/internal/console"
	"reseek/cmd/reseek/internal/reply"
	"reseek/config"
)

// access decides who may use the server.
type access struct {
	// loopback says whether the server is bound to a loopback address. The peer's address is
	// no guide, since every peer comes from loopback when a proxy runs beside the process.
	loopback         bool
	listenHost       string
	worker           string
	token, readToken config.Secret
}

func newAccess(settings config.Admin, bound netip.AddrPort) access {
	return access{
		loopback: bound.Addr().IsLoopback(), listenHost: hostname(settings.Listen), worker: workerID(bound),
		token: settings.Token, readToken: settings.ReadToken,
	}
}

// blockWebPages keeps other sites' pages away from a server on loopback. A page in a local browser can send
// requests there, and can read the answers by pointing a host name of its own at 127.0.0.1.
func (a access) blockWebPages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", console.Policy)
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "same-origin")
		switch {
		case a.loopback && !a.isOwnHost(r.Host):
			reply.Error(w, http.StatusForbidden, "the Host header names another machine; use localhost or 127.0.0.1, "+
				"or set admin.listen to an address off loopback, with admin.token")
		case a.loopback && isCrossSite(r):
			refuseCrossSite(w)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// requireToken protects every route but the probes, the metrics and the console's files.
func (a access) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse := func(status int, message string) {
			if r.URL.Path == "/" && strings.Contains(r.Header.Get("Accept"), "text/html") {
				console.Page(w, status) // which holds no data, and asks for the token
			} else {
				reply.Error(w, status, message)
			}
		}
		presents := func(token config.Secret) bool { return token.IsSet() && sameSecret(token.Reveal(), credential(r)) }
		caller := api.Caller{Name: hostname(r.RemoteAddr) + " through " + a.worker, ReadOnly: presents(a.readToken)}
		needed := a.token.IsSet() || a.readToken.IsSet()
		switch {
		case isCrossSite(r): // even with a token, since a browser adds a password that it remembers
			refuseCrossSite(w)
		case !needed && !a.loopback:
			refuse(http.StatusForbidden, "off loopback, this route needs a token and none is configured; "+
				"set admin.token (RESEEK_ADMIN__TOKEN) and send it as Authorization: Bearer TOKEN")
		case needed && !caller.ReadOnly && !presents(a.token):
			w.Header().Set("WWW-Authenticate", `Bearer realm="reseek"`)
			refuse(http.StatusUnauthorized, "the token is missing or wrong; send admin.token as Authorization: Bearer TOKEN")
		default:
			next.ServeHTTP(w, r.WithContext(api.WithCaller(r.Context(), caller)))
		}
	})
}

// isOwnHost reports whether a Host header names this machine. It allows any port, for tunnels, and an empty header, which no browser sends.
func (a access) isOwnHost(header string) bool {
	host := hostname(header)
	address, err := netip.ParseAddr(host)
	return header == "" || host == "localhost" || host == a.listenHost || err == nil && address.IsLoopback()
}

func hostname(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

// isCrossSite reports whether a browser sent r for a page of another origin.
// Unlike http.CrossOriginProtection, it counts a GET too. The exception is a followed link
// to the console, since that is how a view is shared, and opening a view changes nothing.
func isCrossSite(r *http.Request) bool {
	if r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Mode") == "navigate" && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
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
	reply.Error(w, http.StatusForbidden, "a request from another site's page is refused; enter the address yourself, or use curl")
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
