package requests

import (
	"crypto/tls"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/pki"
	"reseek/test/internal/registry"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestRegistryFormatsBecomeJSONAndAnEditCountsAsDecoded(t *testing.T) {
	schemas := registry.New(t)
	text, payment := schemas.Add("key", registry.Schema{Text: `"string"`}), schemas.Add("payment", registry.PaymentSchema)
	proto := schemas.Add("proto", registry.Schema{Type: registry.ProtobufType, Text: `syntax = "proto3"; message M { int32 id = 1; }`})
	plain := schemas.Add("json", registry.Schema{Type: registry.JSONType, Text: `{"type":"object"}`})
	s := scenario.Start(t, scenario.Set("schema_registry.url", schemas.URL), scenario.Set("schema_registry.decode", "[key, value]"),
		scenario.Set("mapping.value", "del(.note)"))
	ann := registry.Avro(text, "ann")

	for want, value := range map[string][]byte{
		`{"id":1,"sum":123.45}`: registry.Avro(payment, 1, []byte{0x30, 0x39}, 1, "a note"),
		`{"id":2}`:              registry.Frame(proto, []byte{0, 0x08, 2}),
		`{"id":3}`:              registry.Frame(plain, []byte(`{"id": 3}`)),
	} {
		sent := s.AwaitRequests(s.ProducePayload(ann, value), 1)[0]
		expect.Equal(t, "key and body", []string{string(sent.Key), string(sent.Body)}, []string{"ann", want})
	}
	cut, unknown := s.ProducePayload(ann, registry.Avro(payment, 4)), s.ProducePayload(ann, registry.Avro(99, 5))
	for _, name := range []string{cut, unknown} {
		letter := s.AwaitDeadLetter(name)
		expect.Equal(t, "reason, key and value", []string{string(letter.Reason), string(letter.Raw.Key), string(letter.Raw.Value)},
			[]string{string(stored.Invalid), string(ann), name})
	}
	// One for each of the four schemas, and the unknown ID is asked for with its subject and without.
	expect.Equal(t, "requests to the registry", schemas.Requests(), 6)

	s.AwaitFinished()
	s.Operate(0, "dlq", "redrive", s.ID(cut).String(), "--value-file", scenario.WriteFile(t, "value", "{\"id\": 4, \"note\": 1}\r\n"), "--yes")
	expect.Equal(t, "the edited body", string(s.AwaitRequests(cut, 1)[0].Body), `{"id":4}`)
	s.AwaitFinished()
}

func TestRegistryIDInAHeaderAndTheTypesName(t *testing.T) {
	schemas := registry.New(t)
	events := schemas.Add("events", registry.Schema{Text: `[
		{"type":"record","name":"shop.Created","fields":[{"name":"id","type":"int"}]},
		{"type":"record","name":"shop.Deleted","fields":[{"name":"id","type":"int"}]}]`})
	schemas.Gate(func(r *http.Request) int {
		if r.Header.Get("Target-Sr-Cluster") != "lsrc-1" || !strings.HasSuffix(r.URL.Query().Get("subject"), "-value") {
			return http.StatusForbidden
		}
		return 0
	})
	s := scenario.Start(t, scenario.Set("schema_registry.url", schemas.URL), scenario.Set("schema_registry.headers.target-sr-cluster", "lsrc-1"),
		scenario.Set("schema_registry.type_field", "_type"), scenario.Set("http.headers.X-Type", `"{value._type}"`),
		scenario.Set("mapping.value", "del(._type)"))
	id := registry.Frame(events, nil)

	for branch, want := range []string{"shop.Created", "shop.Deleted"} {
		value := registry.Avro(events, branch, 7)[len(id):]
		s.ProduceRecords(&kgo.Record{Value: value, Headers: []kgo.RecordHeader{{Key: "__value_schema_id", Value: id}}})
		sent := s.AwaitRequests(string(value), 1)[0]
		expect.Equal(t, "type and body", []string{sent.Header.Get("X-Type"), string(sent.Body)}, []string{want, `{"id":7}`})
	}
	s.AwaitFinished()
}

func TestRegistryThatRefusesIsAnOutageUntilThePasswordIsRotated(t *testing.T) {
	authority := pki.NewAuthority("ours")
	schemas := registry.NewTLS(t, &tls.Config{
		Certificates: []tls.Certificate{authority.Issue("registry").TLS()}, ClientCAs: authority.Pool(), ClientAuth: tls.RequireAndVerifyClientCert,
	})
	payment := schemas.Add("payment", registry.PaymentSchema)
	schemas.Gate(func(r *http.Request) int {
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "hush-new" {
			return http.StatusUnauthorized
		}
		return 0
	})
	client, password := authority.Issue("reseek"), scenario.WriteFile(t, "password", "hush-old\n")
	s := scenario.Start(t, scenario.Set("retry.max_attempts", "1"), scenario.Set("retry.backoff", "50ms"),
		scenario.Set("schema_registry.url", schemas.URL),
		scenario.Set("schema_registry.username", "ann"), scenario.Set("schema_registry.password_file", password),
		scenario.Set("schema_registry.tls.ca_file", scenario.WriteFile(t, "ca.pem", authority.Cert)),
		scenario.Set("schema_registry.tls.cert_file", scenario.WriteFile(t, "cert.pem", client.Cert)),
		scenario.Set("schema_registry.tls.key_file", scenario.WriteFile(t, "cert.key", client.Key)))
	var names []string
	for i, key := range scenario.Names("key-%d", 20) {
		names = append(names, s.ProducePayload([]byte(key), registry.Avro(payment, i, []byte{1}, 0)))
	}
	s.Await("the registry to be asked again and again", func() bool { return schemas.Requests() >= 3 })
	s.Check().ExpectFindings(t, 1, `FAIL .*registry .*401 Unauthorized; check the credentials`)

	s.Must(os.WriteFile(password, []byte("hush-new\n"), 0o600))
	s.AwaitAccepted(names...)
	s.AwaitFinished()
	s.RequireNoDeadLetters()
	s.Check().ExpectFindings(t, 0, `OK .*registry .*answered`)
	if log := s.Sidecar.Log().String(); strings.Contains(log, "hush") || !strings.Contains(log, "schema registry 127.0.0.1") {
		t.Errorf("want the registry and no secret in the log:\n%s", log)
	}
}

func TestRegistryAtAWrongPathDeadLettersNothing(t *testing.T) {
	schemas := registry.New(t)
	payment := schemas.Add("payment", registry.PaymentSchema)
	s := scenario.Start(t, scenario.Set("retry.max_attempts", "1"), scenario.Set("retry.backoff", "50ms"),
		scenario.Set("schema_registry.url", schemas.URL+"/wrong"))
	name := s.ProducePayload(nil, registry.Avro(payment, 1, []byte{1}, 0))
	s.Await("the registry to be asked again", func() bool { return schemas.Requests() >= 2 })
	s.Check().ExpectFindings(t, 1, `FAIL .*registry .*404 Not Found; check schema_registry.url`)

	s.Sidecar.Stop()
	s.Settings["schema_registry.url"] = schemas.URL
	s.Sidecar.Start()
	s.AwaitAccepted(name)
	s.RequireNoDeadLetters()
}
