package demo

import (
	"fmt"
	"net"
	"net/http"
)

const maxBodyBytes = 1 << 20

// endpoint is the HTTP server that plays the targets of all three connectors.
type endpoint struct {
	url    string // without a path
	server *http.Server
}

func startEndpoint(shop shop, tenants *tenants) (*endpoint, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the demo's endpoint: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("POST /"+orderTopic, shop)
	mux.Handle("POST /"+paymentTopic, &paymentTarget{})
	mux.HandleFunc("POST /"+webhookTopic+"/{tenant}", tenants.receive)
	mux.HandleFunc("POST "+repairPath, tenants.repair)
	server := &http.Server{Handler: mux, ReadTimeout: localTimeout}
	go func() { _ = server.Serve(listener) }() // if it fails, the connectors report an outage
	return &endpoint{url: "http://" + listener.Addr().String(), server: server}, nil
}

func (e *endpoint) close() { _ = e.server.Close() }
