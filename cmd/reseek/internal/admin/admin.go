// Package admin serves probes, metrics, Kafka Connect's routes, the API and the console.
//
// newHandler in admin.go lists the routes, and access.go decides who may use them. connect.go has Kafka Connect's routes.
package admin

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"net/netip"
	"os"
	"strconv"
	"time"

	"golang.org/x/net/netutil"

	"reseek/cmd/reseek/internal/api"
	"reseek/cmd/reseek/internal/console"
	"reseek/cmd/reseek/internal/fleet"
	"reseek/config"
)

const (
	requestTimeout = 10 * time.Second
	idleTimeout    = time.Minute
	closeTimeout   = time.Second
	maxHeaderBytes = 32 << 10
	maxConnections = 1024
)

// Connector is what the server needs of a connector. [supervisor.Connector] explains the methods.
type Connector interface {
	api.Connector
	Ready() bool
	Pause(ctx context.Context, by string) error
	Resume(ctx context.Context, by string) error
	Restart()
}

// Options says what a server serves.
type Options struct {
	Config     *config.Config
	Version    string
	Connectors []Connector  // sorted by name; for a process whose connectors never change
	Fleet      *fleet.Fleet // if set, it takes the place of Connectors
	Metrics    http.Handler
	Log        *slog.Logger

	pausing chan struct{} // see [api.Options]
	cluster cluster
}

// connectors returns the present connectors, sorted by name.
func (o *Options) connectors() []Connector {
	if o.Fleet == nil {
		return o.Connectors
	}
	var connectors []Connector
	for _, c := range o.Fleet.Connectors() {
		connectors = append(connectors, c)
	}
	return connectors
}

// Server is a running admin server.
type Server struct {
	http *http.Server
	api  *api.API
	url  string
	done chan struct{}
}

// Start listens and serves until Close.
func Start(opts Options) (*Server, error) {
	opts.pausing = make(chan struct{}, 1)
	listener, err := net.Listen("tcp", opts.Config.Admin.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; set admin.listen (RESEEK_ADMIN__LISTEN) to a free address, or to off", err)
	}
	bound := listener.Addr().(*net.TCPAddr).AddrPort()
	v1, err := newAPI(opts, workerID(bound))
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	opts.cluster = v1
	listener = netutil.LimitListener(listener, maxConnections)
	scheme := "http"
	if certificates := opts.Config.Admin.TLS; certificates.IsSet() {
		source := certificates.Source()
		listener = tls.NewListener(listener, &tls.Config{
			GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return source.Current(), nil },
		})
		scheme = "https"
	}
	s := &Server{api: v1, url: scheme + "://" + workerID(bound) + "/", done: make(chan struct{}), http: &http.Server{
		Handler:        newHandler(opts, bound, v1),
		ReadTimeout:    requestTimeout,
		WriteTimeout:   requestTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(opts.Log.Handler(), slog.LevelWarn),
	}}
	go func() {
		defer close(s.done)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			opts.Log.Error("admin server failed", "error", err)
		}
	}()
	opts.Log.Info("admin server listening", "address", listener.Addr().String(), "console", s.url)
	return s, nil
}

func newAPI(opts Options, instance string) (*api.API, error) {
	serving := api.Options{Config: opts.Config, Version: opts.Version, Instance: instance, Log: opts.Log, Pausing: opts.pausing}
	serving.Connectors = func() (connectors []api.Connector) {
		for _, c := range opts.connectors() {
			connectors = append(connectors, c)
		}
		return connectors
	}
	if opts.Fleet != nil {
		serving.Reloader = opts.Fleet
	}
	return api.New(serving)
}

// URL returns the console's address.
func (s *Server) URL() string { return s.url }

// Close stops the server, giving requests under way a moment to finish.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if err := s.http.Shutdown(ctx); err != nil {
		_ = s.http.Close()
	}
	<-s.done
	s.api.Close()
}

// newHandler returns the routes of a server that is bound to an address.
func newHandler(opts Options, bound netip.AddrPort, v1 http.Handler) http.Handler {
	// Every route that is added to guarded goes through requireToken.
	guarded := http.NewServeMux()
	connect := newConnectAPI(opts, workerID(bound))
	guarded.Handle("/connectors", connect)
	guarded.Handle("/connectors/", connect)
	guarded.Handle("/connector-plugins", connect)
	guarded.Handle("/connector-plugins/", connect)
	guarded.Handle(api.Prefix+"/", v1)
	guarded.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Vary", "Accept")
		if asksForJSON(r) {
			describeWorker(w, r, opts)
		} else {
			console.Page(w, http.StatusOK)
		}
	})
	if opts.Config.Admin.Profiling {
		guarded.HandleFunc("GET /debug/pprof/", pprof.Index)
		guarded.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	}

	rules := newAccess(opts.Config.Admin, bound)
	all := http.NewServeMux()
	all.HandleFunc("GET /healthz", liveness)
	all.Handle("GET /readyz", readiness(opts.connectors))
	all.Handle("GET /health", workerHealth(opts.connectors))
	all.Handle("GET /metrics", opts.Metrics)
	all.HandleFunc("GET "+console.Prefix, console.Asset)
	all.Handle("/", rules.requireToken(guarded))
	return rules.blockWebPages(all)
}

// workerID names this instance as Kafka Connect names a worker.
func workerID(bound netip.AddrPort) string {
	if host, err := os.Hostname(); err == nil && bound.Addr().IsUnspecified() {
		return net.JoinHostPort(host, strconv.Itoa(int(bound.Port())))
	}
	return netip.AddrPortFrom(bound.Addr().Unmap(), bound.Port()).String()
}
