package console

import (
	"crypto/tls"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/pki"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestAPIRefusesBadRequestsAndTheReadOnlyToken(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Global["admin.token"], s.Global["admin.read_token"] = adminToken, readToken
	s.Sidecar.Start()
	s.RejectOnce(http.StatusUnprocessableEntity, "ann")
	api := adminapi.New(t, s)
	one := []object{{"id": s.ID("ann").String()}}
	discard := func(name string, value any) object {
		return object{"action": "discard", "list": "dead_letters", name: value}
	}
	redrive := func(value object) object {
		return object{"action": "redrive", "list": "dead_letters", "records": one, "value": value}
	}

	for _, tc := range []struct {
		status           int
		mention, request string
		body             object
	}{
		{400, "not a filter", "GET ~/dead-letters?state=held", nil},
		{400, "key is empty", "GET ~/dead-letters?key=", nil},
		{400, "5xx", "GET ~/references?status=5", nil},
		{400, "from 1 to 200", "GET ~/references?limit=201", nil},
		{400, "first page", "GET ~/dead-letters?cursor=1.2.x", nil},
		{400, "first page", "GET ~/references?cursor=x", nil},
		{400, "topic/partition/offset", "GET ~/records/" + s.Topic + "/0/-1", nil},
		{404, "does not exist yet", "GET ~/records/" + s.Topic + "/0/99", nil},
		{404, "does not read topic", "GET ~/records/private/0/0", nil},
		{404, "no connector", "GET /connectors/other", nil},
		{404, "no such job", "GET /jobs/x", nil},
		{400, "say which records", "POST ~/actions", discard("filter", object{})},
		{400, "say which records", "POST ~/actions", discard("records", []object{})},
		{400, "key is empty", "POST ~/actions", discard("filter", object{"key": nil})},
		{400, "not a filter", "POST ~/actions", discard("filter", object{"stauts": "422"})},
		{400, "unknown field", "POST ~/actions", discard("filters", object{"status": "422"})},
		{400, "cannot be a JSON number", "POST ~/actions", discard("filter", object{"status": 422})},
		{400, "redrive discard", "POST ~/actions", object{"action": "hold", "list": "dead_letters", "all": true}},
		{400, "not base64", "POST ~/actions", redrive(object{"base64": "?"})},
		{400, "must be whole", "POST ~/actions", redrive(object{"text": "a", "truncated": true})},
		{413, "larger than 2 MiB", "POST ~/actions", redrive(object{"text": strings.Repeat("a", 2<<20)})},
		{400, "dead_letters", "POST ~/scans", object{"list": "dlq"}},
	} {
		api.ExpectRefusal(tc.status, tc.mention, tc.request, tc.body)
	}
	counted := api.RunJob("POST ~/actions", discard("all", true))
	api.ExpectRefusal(400, "from 1 to", "POST /jobs/"+counted.ID+"/confirm", object{"rate": 0})
	for _, verb := range []string{"pause", "resume"} {
		expect.Equal(t, verb, adminapi.Call[struct{ Paused bool }](api, "POST ~/"+verb, nil).Paused, verb == "pause")
	}

	api.Token = readToken
	expect.Equal(t, "the session", adminapi.Call[object](api, "GET /session", nil)["read_only"], any(true))
	expect.Equal(t, "a scan", api.RunJob("POST ~/scans", object{"list": "dead_letters"}).Groups.Count, 1)
	for _, path := range []string{"~/actions", "~/pause", "~/resume", "/jobs/" + counted.ID + "/confirm", "/jobs/" + counted.ID + "/cancel"} {
		api.ExpectRefusal(403, "read-only", "POST "+path, discard("all", true))
	}
	expect.Equal(t, "the dead letters", itemIDs(api.All("dead-letters?limit=9")), s.IDs("ann"))
	if status, text := api.Send("GET /openapi.yaml", nil); status != 200 || !strings.HasPrefix(string(text), "openapi: 3") {
		t.Errorf("the description: got %d %.40s", status, text)
	}
	api.Token = ""
	api.ExpectRefusal(401, "token", "GET ~/dead-letters", nil)
	if strings.Contains(api.Seen.String()+s.Sidecar.Log().String(), "hush") {
		t.Error("a token is shown")
	}
}

func TestAPIHidesPayloadsOnEveryRoute(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.NoRetries())
	s.Global["admin.payloads"] = "false"
	for value, status := range map[string]int{"hush-a": 422, "hush-b": 422, "hush-open": 500} {
		s.Target.Script(value, target.InTurn(target.Reply{Status: status, Body: "cannot take " + value}))
		s.ProduceRecords(&kgo.Record{Key: []byte(value), Value: []byte(value), Headers: []kgo.RecordHeader{scenario.Header("hush-name", "hush-header")}})
	}
	s.ProduceRecords(&kgo.Record{Key: []byte("hush-open"), Value: []byte("hush-behind")})
	s.Sidecar.Start()
	s.AwaitReference("hush-open", stored.Retrying)
	s.AwaitCommitPast("hush-behind")
	s.Await("the dead letters", func() bool { return len(s.DeadLetters()) == 2 })
	api := adminapi.New(t, s)

	for _, name := range []string{"hush-a", "hush-open", "hush-behind"} {
		adminapi.Call[object](api, "GET ~/records/"+s.ID(name).String(), nil)
	}
	s.Await("the overview's causes", func() bool {
		_, text := api.Send("GET /connectors", nil)
		return strings.Contains(string(text), `"status":422`) && strings.Contains(string(text), `"status":500`)
	})
	for list, path := range map[string]string{"references": "references", "dead_letters": "dead-letters"} {
		expect.Equal(t, path, len(api.All(path+"?limit=9")), 2)
		expect.Equal(t, "the groups of "+list, api.RunJob("POST ~/scans", object{"list": list}).Groups.Count, 2)
		for name, value := range map[string]string{"key": "a", "key_hex": "61", "error": "a", "cause": "0123456789abcdef"} {
			api.ExpectRefusal(403, "admin.payloads", "GET ~/"+path+"?"+name+"="+value, nil)
			api.ExpectRefusal(403, "admin.payloads", "POST ~/scans", object{"list": list, "filter": object{name: value}})
			api.ExpectRefusal(403, "admin.payloads", "POST ~/actions", object{"action": "discard", "list": list, "filter": object{name: value}})
		}
	}
	expect.Equal(t, "causes that differ only in their text", len(api.RunJob("POST ~/scans", object{"list": "dead_letters"}).Groups.Causes), 1)
	for action, list := range map[string]string{"edit": "references", "redrive": "dead_letters"} {
		api.ExpectRefusal(403, "editing", "POST ~/actions", object{"action": action, "list": list, "records": []object{{"id": s.ID("hush-a").String()}}, "value": object{"text": "x"}})
	}
	api.Apply(object{"action": "discard", "list": "dead_letters", "filter": object{"status": "422"}})
	adminapi.Call[object](api, "GET /jobs", nil)
	if shown := api.Seen.String(); strings.Contains(shown, "hush") {
		t.Errorf("a payload is shown:\n%s", shown)
	}

	t.Run("in the console", func(t *testing.T) {
		b := browser.New(t, s)
		b.Open(s.Name + "/references")
		b.Click(".causes a", "The answer is hidden")
		b.AwaitCount("tbody tr", 1)
		b.Click("tbody a", "")
		b.Await("main", "Payloads are hidden")
		expect.Equal(t, "ways to edit", b.Count("#edit"), 0)
		b.CheckLayout("hidden")
	})
}

func TestAPIOfAConnectorThatCannotStartSaysWhy(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	broken := s.AddConnector("broken")
	s.CreateTopic(broken.ReferenceTopic(), 1, map[string]string{"cleanup.policy": "delete", "retention.ms": "-1"})
	s.Sidecar.Start()
	api := adminapi.New(t, s)
	s.Await("the reason", func() bool {
		_, text := api.Send("GET /connectors/"+broken.Name, nil)
		return strings.Contains(string(text), `"all_instances"`) && strings.Count(string(text), `"state":"failed"`) == 2
	})
	api.ExpectRefusal(http.StatusConflict, "topic", "GET /connectors/"+broken.Name+"/references", nil)
}

func TestAPIOverTLSFollowsARotatedCertificateAndToken(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	authority := pki.NewAuthority("admin")
	dir := t.TempDir()
	install := func(name, token string) {
		pair := authority.Issue(name)
		for setting, text := range map[string]string{"admin.tls.cert_file": pair.Cert, "admin.tls.key_file": pair.Key, "admin.read_token_file": token + "\n"} {
			s.Global[setting] = filepath.Join(dir, setting)
			s.Must(os.WriteFile(s.Global[setting], []byte(text), 0o600))
		}
	}
	install("first", readToken)
	s.Sidecar.Start()
	api := adminapi.New(t, s)
	var served string
	api.Token, api.HTTP.Transport = readToken, &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		RootCAs: authority.Pool(),
		VerifyConnection: func(state tls.ConnectionState) error {
			served = state.PeerCertificates[0].Subject.CommonName
			return nil
		},
	}}
	adminapi.Call[object](api, "GET /session", nil)
	expect.Equal(t, "the certificate", served, "first")

	install("second", readToken+"-new")
	s.Await("the new certificate, and the old token to be refused", func() bool {
		status, _ := api.Send("GET /session", nil)
		return status == http.StatusUnauthorized && served == "second"
	})
	api.Token += "-new"
	adminapi.Call[object](api, "GET /session", nil)
}
