// Package admin serves probes, metrics and Kafka Connect's routes.
package admin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"time"

	"golang.org/x/net/netutil"

	"reseek/cmd/reseek/internal/supervisor"
	"reseek/config"
)

const (
	requestTimeout = 10 * time.Second
	idleTimeout    = time.Minute
	closeTimeout   = time.Second
	maxHeaderBytes = 32 << 10
	maxConnections = 1024
)

// Connector is what the server needs of one. A [supervisor.Connector] explains the methods.
type Connector interface {
	Settings() *config.Connector
	Ready() bool
	Status() supervisor.Status
	Pause(ctx context.Context, by string) error
	Resume(ctx context.Context, by string) error
	Restart()
}

// Options says what a server serves.
type Options struct {
	Settings   config.Admin
	Connectors []Connector // sorted by name
	Metrics    http.Handler
	Log        *slog.Logger
}

// Server is a running admin server.
type Server struct {
	http *http.Server
	done chan struct{}
}

// Start listens and serves until Close.
func Start(opts Options) (*Server, error) {
	listener, err := net.Listen("tcp", opts.Settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; set admin.listen (RESEEK_ADMIN__LISTEN) to a free address, or to off", err)
	}
	s := &Server{done: make(chan struct{}), http: &http.Server{
		Handler:        newHandler(opts, listener.Addr().(*net.TCPAddr).AddrPort()),
		ReadTimeout:    requestTimeout,
		WriteTimeout:   requestTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(opts.Log.Handler(), slog.LevelWarn),
	}}
	go func() {
		defer close(s.done)
		if err := s.http.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			opts.Log.Error("admin server failed", "error", err)
		}
	}()
	opts.Log.Info("admin server listening", "address", listener.Addr().String())
	return s, nil
}

// Close stops the server, giving requests under way a moment to finish.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	<-s.done
}

// newHandler returns the routes of a server that is bound to an address.
func newHandler(opts Options, bound netip.AddrPort) http.Handler {
	// Whatever is added here is guarded.
	guarded := http.NewServeMux()
	connect := newConnectAPI(opts, workerID(bound))
	guarded.Handle("/connectors", connect)
	guarded.Handle("/connectors/", connect)

	rules := newAccess(opts.Settings, bound.Addr())
	all := http.NewServeMux()
	all.HandleFunc("GET /healthz", health)
	all.Handle("GET /readyz", readiness(opts.Connectors))
	all.Handle("GET /metrics", opts.Metrics)
	all.Handle("/", rules.guard(guarded))
	return rules.screen(all)
}

// workerID names this instance as Kafka Connect names a worker.
func workerID(bound netip.AddrPort) string {
	if host, err := os.Hostname(); err == nil && bound.Addr().IsUnspecified() {
		return net.JoinHostPort(host, strconv.Itoa(int(bound.Port())))
	}
	return netip.AddrPortFrom(bound.Addr().Unmap(), bound.Port()).String()
}
