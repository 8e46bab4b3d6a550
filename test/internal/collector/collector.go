// Package collector receives spans by OTLP, over HTTP or gRPC, with the protocol's own generated types.
package collector

import (
	"context"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// Span is a span that was received. IDs are in hex.
type Span struct {
	Name, Kind        string
	Trace, ID, Parent string
	Links             []string          // the spans' IDs
	Attributes        map[string]string // its own
	Resource          map[string]string
	Error             string // the status's message
}

// Traceparent returns the header's value that names the span, without its flags.
func (s Span) Traceparent() string { return "00-" + s.Trace + "-" + s.ID }

// Collector keeps what it receives.
type Collector struct {
	collectorpb.UnimplementedTraceServiceServer
	URL string // for both protocols

	mu    sync.Mutex
	spans []Span
	raw   []byte
}

// New starts a collector that lasts as long as the test.
func New(tb testing.TB) *Collector {
	c := &Collector{}
	rpc := grpc.NewServer()
	mux := http.NewServeMux()
	collectorpb.RegisterTraceServiceServer(rpc, c)
	mux.Handle("/", rpc)
	mux.HandleFunc("POST /v1/traces", c.serveHTTP)
	server := httptest.NewUnstartedServer(mux)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	tb.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

func (c *Collector) serveHTTP(w http.ResponseWriter, r *http.Request) {
	var request collectorpb.ExportTraceServiceRequest
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = proto.Unmarshal(body, &request)
	}
	if err == nil {
		_, err = c.Export(r.Context(), &request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// Export implements the gRPC service.
func (c *Collector) Export(_ context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	raw, err := proto.Marshal(request)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw = append(c.raw, raw...)
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				c.spans = append(c.spans, convertSpan(span, attributeTexts(resource.GetResource().GetAttributes())))
			}
		}
	}
	return &collectorpb.ExportTraceServiceResponse{}, err
}

func convertSpan(span *tracepb.Span, resource map[string]string) Span {
	s := Span{
		Name: span.GetName(), Kind: strings.TrimPrefix(span.GetKind().String(), "SPAN_KIND_"),
		Trace: hex.EncodeToString(span.GetTraceId()), ID: hex.EncodeToString(span.GetSpanId()), Parent: hex.EncodeToString(span.GetParentSpanId()),
		Attributes: attributeTexts(span.GetAttributes()), Resource: resource, Error: span.GetStatus().GetMessage(),
	}
	for _, link := range span.GetLinks() {
		s.Links = append(s.Links, hex.EncodeToString(link.GetSpanId()))
	}
	return s
}

func attributeTexts(attributes []*commonpb.KeyValue) map[string]string {
	byKey := map[string]string{}
	for _, a := range attributes {
		byKey[a.GetKey()] = a.GetValue().GetStringValue()
		if number, ok := a.GetValue().GetValue().(*commonpb.AnyValue_IntValue); ok {
			byKey[a.GetKey()] = strconv.FormatInt(number.IntValue, 10)
		}
	}
	return byKey
}

// Children returns the spans whose parent has this ID, in the order of their arrival. For "" they are the roots.
func (c *Collector) Children(parent string) []Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.spans), func(s Span) bool { return s.Parent != parent })
}

// Raw returns every byte that was received, to be searched for what must not be there.
func (c *Collector) Raw() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.raw)
}
