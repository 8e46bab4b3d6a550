package config

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const withTable = "    destinations: {by: '{header.tenant}', file: t.yaml}\n"

func writeText(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// loadTable takes the config, and then each file's name and content.
func loadTable(t *testing.T, config string, files ...string) (*Destinations, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(append(files, "c.yaml", config), 2) {
		writeText(t, file[0], file[1])
	}
	loaded, err := Load("c.yaml", nil)
	if err != nil {
		return nil, err
	}
	return &loaded.Connectors[0].Destinations, nil
}

func mustLoadTable(t *testing.T, config string, files ...string) *Destinations {
	t.Helper()
	d, err := loadTable(t, config, files...)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestDestinationProblems(t *testing.T) {
	noURL, _, _ := strings.Cut(minimal, "    http:")
	for _, tc := range []struct{ config, table, want string }{
		{minimal + "    destinations: {by: tenant}", "", "has no placeholder"},
		{minimal + "    destinations: {by: '{key}{offset}'}", "", "has {offset}"},
		{minimal + "    destinations: {by: '{value.id}'}\n    schema_registry: {url: 'http://r'}", "", "before the Schema Registry decodes the value"},
		{minimal + "    destinations: {file: t.yaml}", "{}", "has no effect without by"},
		{minimal + "    destinations: {by: '{key}', on_unknown: wait}", "", "has no effect without file"},
		{minimal + "    destinations: {by: '{key}', file: ''}", "", "is empty; give a path"},
		{noURL + "    destinations: {by: '{key}', file: t.yaml, on_unknown: default}", "{}", "has no http.url to send to"},
		{noURL + withTable + "    http: {auth: {bearer: {token: abc}}}", "{}", "has no effect without http.url"},
		{noURL + withTable, "a:", "t.yaml:1: a: has no http.url"},
		{noURL + withTable + "    kafka: {topic: out}", "a: {http: {timeout: 1s}}", "t.yaml:1: a.http: has no effect, since kafka.topic"},
		{minimal + withTable, "# nothing\n", "t.yaml: is empty"},
		{minimal + withTable, "[a]", "must be a map by name"},
		{minimal + withTable, "a:\nb:\na:", "t.yaml:3: a: is a duplicate of the row on line 1"},
		{minimal + withTable, strings.Repeat("n", 201) + ":", "no record can have"},
		{minimal + withTable, "a:\n  http:\n", "t.yaml:2: a.http: is empty"},
		{minimal + withTable, "a: {http: {url: ''}}", "a.http.url: is empty"},
		{minimal + withTable, "a: {url: 'http://a'}", "did you mean http.url?"},
		{minimal + withTable, "a: {http: {proxy: none}}", "a.http.proxy: unknown key"},
		{minimal + withTable, "a: {http: {url: 'http://{key}/'}}", "a record may not choose"},
		{minimal + withTable, "a: {http: {auth: {basic: {password: p}}}}", "has no effect without http.auth.basic.username"},
		{minimal + withTable, "a: {http: {headers: {Host: b}}}", "credentials to another host"},
		{minimal + withTable, "a: {http: {signature: {secret_file: none}}}", "the file cannot be read"},
		{strings.Replace(minimal, "//", "//u:p@", 1) + withTable, "a: {http: {auth: {api_key: {value: k}}}}", "cannot replace the user"},
		{minimal + withTable, strings.Repeat("#", 16<<20+1), "is larger than 16 MiB"},
		{minimal + withTable, "{" + strings.Repeat("a,", maxRows+1) + "}", "the limit is 50000"},
		{minimal + withTable, strings.Repeat("a:\n", 100), "was not read beyond line 22"},
	} {
		if _, err := loadTable(t, tc.config, "t.yaml", tc.table); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.60q: got %v, want %q", tc.table, err, tc.want)
		}
	}
}

func TestNamesStayExactInEveryFormat(t *testing.T) {
	for name, table := range map[string]string{
		"t.yaml": "007:\ntrue:\na.b: {concurrency: 2, http: {url: 'HTTPS://Host/x', timeout: 1s}}\nA.b: {}",
		"t.json": `{"007":null,"true":{},"a.b":{"concurrency":2,"http":{"url":"HTTPS://Host/x","timeout":"1s"}},"A.b":{}}`,
		"t.toml": "[007]\n[true]\n['a.b']\nconcurrency=2\nhttp={url='HTTPS://Host/x',timeout='1s'}\n['A.b']",
	} {
		got := mustLoadTable(t, minimal+strings.Replace(withTable, "t.yaml", name, 1), name, table).Table()
		routes := []Route{got.Route("a.b"), got.Route("007"), got.Route("7")}
		want := []Route{{Host: "https://host:443", Concurrency: 2, Timeout: time.Second, Revision: 1}, {Revision: 1}, {Unknown: true}}
		if !slices.Equal(routes, want) || !slices.Equal(got.Names(), []string{"007", "A.b", "a.b", "true"}) || got.Hosts() != 2 {
			t.Errorf("%s: got %q on %d hosts, and %+v", name, got.Names(), got.Hosts(), routes)
		}
	}
}

func TestWhatARowInherits(t *testing.T) {
	connector := strings.Replace(minimal, "http://", "https://", 1) + `      headers: {X-A: ours, X-B: ours}
      header_files: {X-File: secret}
      auth: {basic: {username: ours, password: ours}, api_key: {value: ours}}
      signature: {hmac: {header: X-Sig, secret: ours}}
      tls: {server_name: ours, insecure_skip_verify: true}
      proxy: http://proxy
` + withTable
	table := mustLoadTable(t, connector, "secret", "ours", "t.yaml", `
url: {http: {url: "https://a"}}
login: {http: {auth: {basic: {username: mine}}}}
header: {http: {headers: {X-A: mine, X-File: mine, Authorization: mine}}}
signature: {http: {signature: {hmac: {header: X-B, secret: mine}}}}
token: {http: {url: "https://a", auth: {oauth2: {token_url: "https://t", client_id: a, client_secret: b}}}}
`).Table()
	for name, want := range map[string]string{
		"url":       "",
		"login":     "X-A=ours X-B=ours file X-File=ours hmac=ours server=ours user=mine",
		"header":    "Authorization=mine X-A=mine X-B=ours X-File=mine hmac=ours server=ours",
		"signature": "X-A=ours file X-File=ours hmac=mine key=ours password=ours server=ours user=ours",
		"token":     "token proxy=http://proxy",
	} {
		row := table.HTTP(name)
		a := &row.Access
		all := map[string]Secret{
			"user": a.Username, "password": a.Password, "key": a.APIKey, "hmac": a.HMAC.Secrets,
			"server": NewSecret(a.TLS.ServerName), "token proxy": a.OAuth2.Proxy,
		}
		maps.Copy(all, row.Headers)
		for header, value := range a.HeaderFiles {
			all["file "+header] = value
		}
		var got []string
		for _, key := range slices.Sorted(maps.Keys(all)) {
			if all[key].IsSet() {
				got = append(got, key+"="+all[key].Reveal())
			}
		}
		if strings.Join(got, " ") != want || a.TLS.InsecureSkipVerify == row.OwnURL || !a.Proxy.IsSet() {
			t.Errorf("%s: got %q, skipping verification %v; want %q", name, got, a.TLS.InsecureSkipVerify, want)
		}
	}
}

func TestARowInheritsRenegotiationOnlyOnTheConnectorsURL(t *testing.T) {
	connector := strings.Replace(minimal, "http://", "https://", 1) + "      tls: {renegotiation: true}\n" + withTable
	table := mustLoadTable(t, connector, "t.yaml", `
other: {http: {tls: {insecure_skip_verify: true}}}
declines: {http: {tls: {renegotiation: false}}}
url: {http: {url: "https://a"}}
asks: {http: {url: "https://a", tls: {renegotiation: true}}}
`).Table()
	for name, want := range map[string]bool{"other": true, "declines": false, "url": false, "asks": true} {
		if got := table.HTTP(name).Access.TLS.Renegotiation; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestTableFollowsItsFiles(t *testing.T) {
	const kept = "kept: {http: {url_file: url}}\n"
	d := mustLoadTable(t, minimal+withTable, "url", "http://a", "t.yaml", kept+"gone:\n")
	first := d.Table()
	reload := func(step string, want TableNews, refusal string) {
		t.Helper()
		got := d.ReloadTable()
		if refused := fmt.Sprint(got.Refused); (refusal == "") != (got.Refused == nil) || !strings.Contains(refused, refusal) {
			t.Fatalf("%s: refused with %s, want %q", step, refused, refusal)
		}
		got.Refused = nil
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s: -want +got:\n%s", step, diff)
		}
	}
	reload("no edit", TableNews{}, "")
	writeText(t, "t.yaml", kept+"new:\n  http:\n    url: http://acme.exa")
	reload("cut short", TableNews{}, "may have been cut short")

	// As Kubernetes does it, but with the table ahead of its secret.
	writeText(t, "next.yaml", "new: {http: {auth: {bearer: {token_file: token}}}}\n"+kept)
	if os.Symlink("next.yaml", "link") != nil || os.Rename("link", "t.yaml") != nil {
		t.Fatal("cannot swap the link")
	}
	reload("a missing secret", TableNews{}, "t.yaml:1: new.http.auth.bearer.token_file")
	reload("the same problem", TableNews{}, "")
	if d.Table() != first {
		t.Fatal("a bad edit replaced the table")
	}
	writeText(t, "token", "abc")
	reload("the secret arrives", TableNews{Loaded: true, Added: 1, Removed: 1}, "")
	if d.Table().Route("kept") != first.Route("kept") || d.Table().HTTP("kept") != first.HTTP("kept") {
		t.Error("a row that only moved has changed")
	}

	writeText(t, "url", "http://b")
	reload("a rotation", TableNews{Secrets: []Reload{{Path: "url"}}}, "")
	if got := d.Table().Route("kept"); got.Host != "http://b:80" || got.Revision == first.Route("kept").Revision {
		t.Errorf("after its URL changed: %+v", got)
	}
}

func BenchmarkTenThousandRows(b *testing.B) {
	for extension, row := range map[string]string{
		"yaml": "t%d:\n  rate_limit: 5\n  http:\n    url: https://t%[1]d.example.com/\n    auth: {bearer: {token_file: token}}\n",
		"toml": "[t%d]\nrate_limit=5\nhttp.url='https://t%[1]d.example.com/'\nhttp.auth.bearer.token_file='token'\n",
	} {
		var table []byte
		for n := range 10_000 {
			table = fmt.Appendf(table, row, n)
		}
		b.Chdir(b.TempDir())
		if os.WriteFile("token", []byte("abc"), 0o600) != nil || os.WriteFile("t."+extension, table, 0o600) != nil {
			b.Fatal("cannot write the files")
		}
		var d Destinations
		b.Run("load "+extension, func(b *testing.B) {
			for b.Loop() {
				var found problems
				d.source, found = openTable("t."+extension, rowBase{})
				if len(found) > 0 {
					b.Fatal(found)
				}
			}
		})
		b.Run("poll "+extension, func(b *testing.B) {
			for b.Loop() {
				d.ReloadTable()
			}
		})
	}
}
