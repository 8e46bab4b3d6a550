package httpsink

import (
	"encoding/json"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"

	"reseek/connector/sink"
	"reseek/dlq"
)

// withHeaders is a delivery whose record has the headers a and b.
func withHeaders(a, b string) sink.Delivery {
	d := deliveriesOf("{}")[0]
	d.Record.Headers = []dlq.Header{{Key: "a", Value: append([]byte{}, a...)}, {Key: "b", Value: append([]byte{}, b...)}}
	return d
}

func TestRecordsTextStaysTextInAURL(t *testing.T) {
	const climbs = ` would make a path segment that is empty, "." or ".."`
	target := newRecorder(t)
	for _, tc := range []struct{ template, a, b, want string }{
		{"/files/{header.a}?v={header.b}&x=1", "a b/é?#%", "1&x=2+;", "/files/a%20b%2F%C3%A9%3F%23%25?v=1%26x%3D2%2B%3B&x=1"},
		{"/é|[1]/{header.a}", "a/b", "", "/%C3%A9%7C[1]/a%2Fb"},
		{"/a%2Fb//{header.a}/", "..a", "", "/a%2Fb//..a/"},
		{"/{header.c|no%20name}?q={header.a}", "", "", "/no%20name?q="},
		{"?q={header.a}", "..", "", "/?q=.."},
		{`/?q={"a":1}&r=\{key}`, "", "", `/?q={"a":1}&r={key}`},
		{"/{header.a}", "%2e%2e", "", "/%252e%252e"},
		{"/f/{header.a}", "", "", "http.url: {header.a}" + climbs},
		{"/f/{header.a}/x", "..", "", "http.url: {header.a}" + climbs},
		{"/f/{header.a}{header.b}", ".", ".", "http.url: {header.b}" + climbs},
		{"/f/{header.a}.{header.b}/x", "", "", "http.url: {header.b}" + climbs},
		{"/f/%2E{header.a}", ".", "", "http.url: {header.a}" + climbs},
		{"/f/x{header.a}.json", "/../y", "", "http.url: {header.a}" + climbs},
		{"/f/{header.a}", `a\..\..\b`, "", "http.url: {header.a}" + climbs},
		{"/f/{header.a}", "..;x", "", "http.url: {header.a}" + climbs},
		{"/{header.a}", "/elsewhere", "", "http.url: {header.a}" + climbs},
		{"/{value.id}", "", "", "http.url: {value.id} is missing or null, and has no default"},
	} {
		outcome := newSink(t, configured(t, target.URL+tc.template)).Deliver(t.Context(), []sink.Delivery{withHeaders(tc.a, tc.b)})[0]
		got := outcome.Cause
		if requests := target.take(); len(requests) > 0 {
			got = requests[0].URI
		} else if outcome.Result != sink.Invalid {
			t.Errorf("%s: got %+v", tc.template, outcome)
		}
		if got != tc.want {
			t.Errorf("%s with %q and %q: got %s, want %s", tc.template, tc.a, tc.b, got, tc.want)
		}
	}
}

func TestMethodAndHeadersAreFilled(t *testing.T) {
	target := newRecorder(t)
	s := newSink(t, configured(t, target.URL, "method: '{header.a}'", "forward_headers: ['*']",
		`headers: {B: '{header.b}', Cookie: 'id={header.b}; a=1', Arg: '{"path":"/{header.b}"}', Plain: '{"a":{"b":1}}'}`))
	got := spellOutcomes(s.Deliver(t.Context(), []sink.Delivery{withHeaders("put", "x\"; admin=1\r\nC: é"), withHeaders("CONNECT", "")}))
	requests := target.take()
	if got != "delivered invalid" || len(requests) != 1 || requests[0].Method != "PUT" {
		t.Fatalf("got %s and %+v", got, requests)
	}
	for name, want := range map[string]string{
		"B":      "x%22%3B%20admin%3D1%0D%0AC%3A%20%C3%A9",
		"Cookie": "id=x%22%3B admin=1%0D%0AC: %C3%A9; a=1",
		"Arg":    `{"path":"/x\"; admin=1\r\nC: é"}`,
		"Plain":  `{"a":{"b":1}}`,
	} {
		if got := requests[0].Header[name]; !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %s", name, got, want)
		}
	}
}

func TestURLFollowsItsFile(t *testing.T) {
	first, second, dir := newRecorder(t), newRecorder(t), t.TempDir()
	write := func(url string) {
		if err := os.WriteFile(filepath.Join(dir, "url.txt"), []byte(url+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(strings.Replace(first.URL, "//", "//ada:pass@", 1) + "/old")
	loaded := loadHTTP(t, dir, "url_file: url.txt")
	s := newSink(t, &loaded.Connectors[0])
	for _, next := range []string{second.URL + "/new/{key}", "http://{key}/", ""} { // a bad one changes nothing
		deliver(t, s, order())
		write(next)
		loaded.ReloadSecrets()
	}
	before, after := first.take(), second.take()
	if len(before) != 1 || len(after) != 2 || after[1].URI != "/new/ada" || before[0].Header["Authorization"] == nil || after[0].Header["Authorization"] != nil {
		t.Errorf("got %+v, and then %+v", before, after)
	}
}

func TestPreviewShowsTheRecordAndHidesTheConfig(t *testing.T) {
	s := newSink(t, configured(t, "http://ada:hunter2@127.0.0.1:1/hunter2hunter2hunter2/{header.a}?token=hunter2&id={key}&hunter2",
		"headers: {X-Id: 'hunter2/{key}', X-Key: hunter2}", "compression: gzip", "batch: {max_records: 2}"))
	got := s.Preview(withHeaders("a name that is long.txt", ""))
	if got.URL != "http://127.0.0.1:1/[redacted]/a%20name%20that%20is%20long.txt?token=[redacted]&id=ada&[redacted]" || string(got.Body) != "[{}]" {
		t.Errorf("got %s and %s", got.URL, got.Body)
	}
	for name, want := range map[string]string{"X-Id": "[redacted]ada", "X-Key": redacted, "Authorization": redacted, "Content-Encoding": "gzip"} {
		if got.Header.Get(name) != want {
			t.Errorf("%s: got %q, want %s", name, got.Header[name], want)
		}
	}
	if got := s.Preview(deliveriesOf("{}")[0]); !strings.Contains(got.Invalid, "{header.a} is missing") {
		t.Errorf("got %+v", got)
	}
}

func FuzzRecordCannotSteerTheRequest(f *testing.F) {
	for _, seed := range [][2]string{{"a", "b"}, {".", "."}, {"", ".."}, {"a/", "../../b"}, {`\`, "%2f"}, {"?#", "&x=1"}, {"\r\n", "\x7f\"; a=1"}, {"@", "é\xff"}} {
		f.Add(seed[0], seed[1])
	}
	s := newSink(f, configured(f, "http://127.0.0.1:1/é/{header.a}{header.b}/end?a={header.a}&x=1",
		`headers: {Whole: '{header.a}', Cookie: 'a={header.b}; b=1', Json: '{"a":"{header.b}"}'}`))
	f.Fuzz(func(t *testing.T, a, b string) {
		m, err := s.template.singleRequest(t.Context(), withHeaders(a, b))
		if err != nil {
			return
		}
		u, err := url.Parse(m.request.URL.String())
		if err != nil || u.Host != "127.0.0.1:1" || u.User != nil || u.Path != "/é/"+a+b+"/end" || strings.Count(u.EscapedPath(), "/") != 3 {
			t.Fatalf("got %v, %v", u, err)
		}
		if decoded := strings.ReplaceAll(u.Path, `\`, "/"); path.Clean(decoded) != decoded {
			t.Errorf("a server would resolve %q", decoded)
		}
		if query := u.Query(); len(query) != 2 || !slices.Equal(query["a"], []string{a}) || !slices.Equal(query["x"], []string{"1"}) {
			t.Errorf("got %v", query)
		}
		header := m.request.Header
		var object map[string]string
		if err := json.Unmarshal([]byte(header.Get("Json")), &object); err != nil || len(object) != 1 || object["a"] != b || len(m.request.Cookies()) != 2 {
			t.Errorf("got %q, %v", header, err)
		}
		for name := range header {
			if !httpguts.ValidHeaderFieldValue(header.Get(name)) {
				t.Errorf("%s: got %q", name, header[name])
			}
		}
	})
}
