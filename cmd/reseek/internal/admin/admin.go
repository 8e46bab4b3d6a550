// Package admin serves the process's health to probes.
package admin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	requestTimeout = 10 * time.Second
	idleTimeout    = time.Minute
	closeTimeout   = time.Second
	maxHeaderBytes = 32 << 10
)

// Connector is what the server needs to know of one.
type Connector interface {
	Ready() bool
}

// Server is a running admin server.
type Server struct {
	http *http.Server
	done chan struct{}
}

// Start listens on address and serves until Close. The keys of connectors are their names.
func Start[C Connector](address string, connectors map[string]C, log *slog.Logger) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set admin.listen (RESEEK_ADMIN__LISTEN) to a free address, or to off", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("GET /readyz", readiness(connectors))
	s := &Server{done: make(chan struct{}), http: &http.Server{
		Handler:        mux,
		ReadTimeout:    requestTimeout,
		WriteTimeout:   requestTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}
	go func() {
		defer close(s.done)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("admin server failed", "error", err)
		}
	}()
	log.Info("admin server listening", "address", listener.Addr().String())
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

func readiness[C Connector](connectors map[string]C) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		unready := slices.DeleteFunc(slices.Sorted(maps.Keys(connectors)), func(name string) bool {
			return connectors[name].Ready()
		})
		if len(unready) > 0 {
			http.Error(w, "not ready: "+strings.Join(unready, ", "), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	}
}
