// Package tokens is an OAuth2 token server on loopback, whose tokens expire and can be revoked.
package tokens

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"reseek/test/internal/port"
	"reseek/test/internal/target"
)

// ClientID is the one client that a server knows.
const ClientID = "reseek"

// Options say how a server behaves. With the zero value, its tokens last an hour.
type Options struct {
	Lifetime time.Duration     // announced in whole seconds, rounded up
	Silent   bool              // leave expires_in out
	Params   map[string]string // that a request must have
	TLS      *tls.Config       // nil for plain HTTP
	// Mint makes a token that lasts until the given time. If it is nil, tokens are random.
	Mint func(expires time.Time) string
}

// Server grants tokens for client credentials. It is safe for concurrent use.
type Server struct {
	tb      testing.TB
	options Options
	port    *port.Port

	mu       sync.Mutex
	server   *http.Server // nil while down
	secret   string
	requests int
	issued   []string
	expiries map[string]time.Time
}

// New starts a server that lasts as long as the test.
func New(tb testing.TB, options Options) *Server {
	tb.Helper()
	if options.Lifetime == 0 {
		options.Lifetime = time.Hour
	}
	if options.Mint == nil {
		options.Mint = func(time.Time) string { return rand.Text() }
	}
	s := &Server{tb: tb, options: options, port: port.Unused(tb), secret: rand.Text(), expiries: map[string]time.Time{}}
	tb.Cleanup(s.Down)
	s.Up()
	return s
}

// Addr returns the server's host and port.
func (s *Server) Addr() string { return s.port.Addr }

// URL returns where to ask for tokens.
func (s *Server) URL() string {
	if s.options.TLS != nil {
		return "https://" + s.Addr() + "/token"
	}
	return "http://" + s.Addr() + "/token"
}

// Configure writes the server's URL and the client's credentials to the section of settings, such as "http.auth.oauth2".
func (s *Server) Configure(settings map[string]string, section string) {
	settings[section+".token_url"], settings[section+".client_id"], settings[section+".client_secret"] = s.URL(), ClientID, s.Secret()
}

// Secret returns the client's secret.
func (s *Server) Secret() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.secret
}

// RotateSecret gives the client a new secret, and refuses the old one from now on.
func (s *Server) RotateSecret() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secret = rand.Text()
	return s.secret
}

// Requests returns how many requests have arrived, granted or not.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Issued returns every token so far, oldest first.
func (s *Server) Issued() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.issued)
}

// Expire ends every token so far, sooner than was announced.
func (s *Server) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.expiries)
}

// Accepts reports whether a request's header bears a token that is still good.
func (s *Server) Accepts(header http.Header) bool {
	token, ok := strings.CutPrefix(header.Get("Authorization"), "Bearer ")
	s.mu.Lock()
	defer s.mu.Unlock()
	return ok && time.Now().Before(s.expiries[token])
}

// Guard answers a request that has no good token with status, and leaves the rest to next, or accepts them if it is nil.
func (s *Server) Guard(status int, next target.Script) target.Script {
	return func(r target.Request) target.Reply {
		switch {
		case !s.Accepts(r.Header):
			return target.Reply{Status: status}
		case next == nil:
			return target.Reply{}
		}
		return next(r)
	}
}

// Down breaks every connection and refuses new ones. Tokens stay good.
func (s *Server) Down() {
	s.mu.Lock()
	server := s.server
	s.server = nil
	s.mu.Unlock()
	if server != nil {
		server.Close()
	}
}

// Up listens again, on the same port.
func (s *Server) Up() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server != nil {
		return
	}
	listener, err := s.port.Listen()
	if err != nil {
		s.tb.Errorf("start the token server: %v", err)
		return
	}
	if s.options.TLS != nil {
		listener = tls.NewListener(listener, s.options.TLS)
	}
	server := &http.Server{Handler: http.HandlerFunc(s.serve), ErrorLog: log.New(io.Discard, "", 0)}
	s.server = server
	go func() { _ = server.Serve(listener) }() // It ends with an error when Down closes it.
}

type answer struct {
	Token       string `json:"access_token,omitempty"`
	Type        string `json:"token_type,omitempty"`
	ExpiresIn   int    `json:"expires_in,omitempty"`
	Error       string `json:"error,omitempty"`
	Description string `json:"error_description,omitempty"`
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // a form that cannot be read has no grant type
	status, a := s.grant(r)
	if a.Error != "" { // as a careless server does
		a.Description = "got " + r.RequestURI + " " + r.Header.Get("Authorization") + " " + r.PostForm.Encode()
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(a) // the client may have left
}

func (s *Server) grant(r *http.Request) (status int, _ answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	id, secret := r.PostForm.Get("client_id"), r.PostForm.Get("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	switch {
	case r.PostForm.Get("grant_type") != "client_credentials":
		return http.StatusBadRequest, answer{Error: "unsupported_grant_type"}
	case id != ClientID || secret != s.secret:
		return http.StatusUnauthorized, answer{Error: "invalid_client"}
	}
	for name, want := range s.options.Params {
		if r.PostForm.Get(name) != want {
			return http.StatusBadRequest, answer{Error: "invalid_request"}
		}
	}
	expires := time.Now().Add(s.options.Lifetime)
	a := answer{Token: s.options.Mint(expires), Type: "Bearer"}
	s.issued = append(s.issued, a.Token)
	s.expiries[a.Token] = expires
	if !s.options.Silent {
		a.ExpiresIn = int((s.options.Lifetime + time.Second - 1) / time.Second)
	}
	return http.StatusOK, a
}
