package httpsink

import (
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/http2"

	"reseek/connector/sink"
)

// requireHTTP1 resets each stream as a server does that would have to renegotiate for the request.
func requireHTTP1(_ *http.Server, conn *tls.Conn, _ http.Handler) {
	_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
	framer := http2.NewFramer(conn, conn)
	_ = framer.WriteSettings()
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			return
		}
		if header := frame.Header(); header.Type == http2.FrameHeaders {
			_ = framer.WriteRSTStream(header.StreamID, http2.ErrCodeHTTP11Required)
		}
	}
}

// Go's server cannot renegotiate, so test/interop has the rest.
func TestATargetThatRequiresHTTP1IsAnOutageWithARemedy(t *testing.T) {
	ca := selfSigned(t, "target")
	pair, err := tls.X509KeyPair([]byte(ca), []byte(ca))
	if err != nil {
		t.Fatal(err)
	}
	target := unstartedTarget(t, accept)
	target.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	target.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": requireHTTP1}
	target.StartTLS()

	s := newSinkWithFiles(t, "url: '"+target.URL+"', tls: {ca_file: ca}", "ca", ca)
	got := deliver(t, s.Sink, order())
	if got.Result != sink.Unreachable || !strings.Contains(got.Cause, "set http.tls.renegotiation to true") {
		t.Errorf("got %+v", got)
	}
	s = newSinkWithFiles(t, "url: '"+target.URL+"', tls: {ca_file: ca, renegotiation: true}", "ca", ca)
	wantOutcome(t, deliver(t, s.Sink, order()), delivered)
}
