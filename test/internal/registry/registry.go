// Package registry is a Schema Registry on loopback, and writes records in its wire format.
package registry

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
)

// The types of a schema. A registry leaves out the default, Avro.
const (
	ProtobufType = "PROTOBUF"
	JSONType     = "JSON"
)

// Schema is a schema as the registry's API has it.
type Schema struct {
	Type       string      `json:"schemaType,omitempty"`
	Text       string      `json:"schema"`
	References []Reference `json:"references,omitempty"`
}

// Reference is a schema's use of another, under a name.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// Registry answers until its test ends.
type Registry struct {
	URL string

	mu        sync.Mutex
	byID      []Schema // from ID 1
	bySubject map[string][]Schema
	gate      func(*http.Request) int
	requests  int
}

// New starts an empty registry.
func New(tb testing.TB) *Registry { return NewTLS(tb, nil) }

// NewTLS starts a registry that speaks TLS, unless config is nil.
func NewTLS(tb testing.TB, config *tls.Config) *Registry {
	r := &Registry{bySubject: map[string][]Schema{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /schemas/ids/{number}", func(w http.ResponseWriter, request *http.Request) {
		answer(w, r.byID, request, 40403)
	})
	routes.HandleFunc("GET /subjects/{subject}/versions/{number}", func(w http.ResponseWriter, request *http.Request) {
		answer(w, r.bySubject[request.PathValue("subject")], request, 40402)
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, http.StatusNotFound) })
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.requests++
		w.Header().Set("Content-Type", "application/vnd.schemaregistry.v1+json")
		if r.gate != nil {
			if status := r.gate(request); status != 0 {
				refuse(w, status, status)
				return
			}
		}
		routes.ServeHTTP(w, request)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = config
	if config != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	tb.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func answer(w http.ResponseWriter, schemas []Schema, request *http.Request, missing int) {
	if n, _ := strconv.Atoi(request.PathValue("number")); n >= 1 && n <= len(schemas) {
		_ = json.NewEncoder(w).Encode(schemas[n-1])
	} else {
		refuse(w, http.StatusNotFound, missing)
	}
}

func refuse(w http.ResponseWriter, status, code int) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"error_code": code, "message": http.StatusText(status)})
}

// Add registers the next version of a subject, and returns its ID. Both count from 1.
func (r *Registry) Add(subject string, schema Schema) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID = append(r.byID, schema)
	r.bySubject[subject] = append(r.bySubject[subject], schema)
	return len(r.byID)
}

// Gate has each request refused with the status that gate returns, unless that is 0. Nil removes it.
func (r *Registry) Gate(gate func(*http.Request) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gate = gate
}

// Requests returns how many requests have arrived.
func (r *Registry) Requests() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests
}

// PaymentSchema is an Avro record of a long, a decimal and an optional string.
var PaymentSchema = Schema{Text: `{"type":"record","name":"Payment","fields":[
	{"name":"id","type":"long"},
	{"name":"sum","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
	{"name":"note","type":["null","string"]}]}`}
