package requests

import (
	"net/http"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestFilesArePutUnderTheirOwnNamesOnEveryTry(t *testing.T) {
	s := scenario.New(t, scenario.Set("http.method", "PUT"), scenario.Set("http.headers.X-Owner", "'{key}'"))
	s.Settings["http.url"] = "'http://" + s.Target.Addr() + "/files/{header.name}?from={partition}'"
	s.Target.Answer("ann", http.StatusInternalServerError, http.StatusBadRequest, http.StatusOK)
	s.ProduceRecords(withHeaders(s.Named("ann"), "name", "Zoë's 50%?.txt"), withHeaders(s.Named("bob"), "name", "../hush"), s.Named("carl"))
	s.Check("--sample", s.Topic+"/0/0").ExpectFindings(t, 0, `PUT http://.*/files/Zo%C3%AB%27s%2050%25%3F.txt\?from=0`, "X-Owner: ann")
	s.Sidecar.Start()

	for name, want := range map[string]string{"bob": "{header.name} would make a path segment", "carl": "{header.name} is missing"} {
		letter := s.AwaitDeadLetter(name)
		why := letter.Header("__connect.errors.exception.message")
		if letter.Reason != stored.Invalid || !strings.Contains(why, want) || strings.Contains(why, "hush") || len(s.Requests(name)) > 0 {
			t.Errorf("%s: got %v because %q, after %v", name, letter, why, s.Requests(name))
		}
	}
	s.AwaitDeadLetter("ann")
	s.AwaitFinished()
	s.Operate(0, "dlq", "redrive", s.ID("ann").String(), "--yes")
	s.ExpectReopened([]string{"ann"})
	for _, r := range s.AwaitRequests("ann", 3) {
		expect.Equal(t, "request", r.Method+" "+r.URL+" "+r.Header.Get("X-Owner"), "PUT /files/Zo%C3%AB%27s%2050%25%3F.txt?from=0 ann")
	}
	s.AwaitAccepted("ann")
}
