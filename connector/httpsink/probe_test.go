package httpsink

import (
	"crypto/tls"
	"testing"

	"reseek/config"
	"reseek/dlq"
)

func TestProbeSeesTheHandshakeAndSendsNoRequest(t *testing.T) {
	t.Parallel()
	for _, auth := range []tls.ClientAuthType{tls.NoClientCert, tls.RequestClientCert} {
		target := unstartedTarget(t, accept)
		target.EnableHTTP2, target.TLS = true, &tls.Config{ClientAuth: auth}
		target.StartTLS()
		s := newSink(t, settingsFor(target.URL))
		trust(s, target)

		got, err := s.Probe(t.Context())
		want := Connection{
			Address: target.Listener.Addr().String(), TLS: true, Expires: target.Certificate().NotAfter, WantsClientCert: auth != tls.NoClientCert,
		}
		target.Close()
		if got != want || err != nil || target.requests.Load() != 0 {
			t.Errorf("got %+v (%v) and %d requests, want %+v and none", got, err, target.requests.Load(), want)
		}
	}
}

func TestPreviewHidesSecrets(t *testing.T) {
	settings := settingsFor("https://hush:hush@localhost:8443/hooks/hush-hush-hush-hush?key=hush&hush==&hush")
	settings.HTTP.Headers = map[string]config.Secret{"X-Key": config.NewSecret("h"), "Accept": config.NewSecret("text/plain")}
	settings.HTTP.ForwardHeaders = []string{"*"}
	record := order()
	record.Headers = []dlq.Header{{Key: "cookie", Value: []byte("hush")}, {Key: "x-trace", Value: []byte("1")}}

	got := newSink(t, settings).Preview(batchOf(record)[0])
	if want := "https://localhost:8443/hooks/[redacted]?key=[redacted]&[redacted]&[redacted]"; got.URL != want {
		t.Errorf("got %s, want %s", got.URL, want)
	}
	for name, want := range map[string]string{
		"Authorization": redacted, "X-Key": redacted, "Cookie": redacted, "Accept": "text/plain", "X-Trace": "1",
	} {
		if value := got.Header.Get(name); value != want {
			t.Errorf("%s is %q, want %q", name, value, want)
		}
	}
}
