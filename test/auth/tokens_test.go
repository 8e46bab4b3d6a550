package auth

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
	"reseek/test/internal/tokens"
)

// withOAuth2 sets up a scenario whose target refuses with status any token that is not good.
// A record has one attempt, so one that was spent on a token shows as a dead letter.
func withOAuth2(t *testing.T, status int, options tokens.Options) (*scenario.Scenario, *tokens.Server) {
	s := scenario.New(t, scenario.Set("retry.max_attempts", "1"))
	server := tokens.New(t, options)
	server.Configure(s.Settings, "http.auth.oauth2")
	s.Target.ScriptAll(server.Guard(status, nil))
	return s, server
}

func refusedRequests(s *scenario.Scenario) (refused int) {
	for _, r := range s.Target.Requests() {
		if r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden {
			refused++
		}
	}
	return refused
}

func TestTokenThatExpiresUnderLoadIsRenewedOnce(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			s, server := withOAuth2(t, status, tokens.Options{})
			guard, seen := server.Guard(status, nil), 0
			s.Target.ScriptAll(func(r target.Request) target.Reply {
				seen++
				if seen == 200 {
					server.Expire()
				}
				reply := guard(r)
				reply.Delay = 5 * time.Millisecond // so that many requests are out with the old token
				return reply
			})
			names := scenario.Names("order-%d", 600)
			s.Produce(names...)
			s.Sidecar.Start()
			s.AwaitAccepted(names...)
			s.AwaitFinished()

			expect.Equal(t, "requests for a token, the first included", server.Requests(), 2)
			s.RequireNoDeadLetters()
			expect.Equal(t, "references", len(s.References()), 0)
			if refusedRequests(s) == 0 {
				t.Error("no request met the expiry")
			}
		})
	}
}

func TestTokenServerCanBeGivenAnAudience(t *testing.T) {
	const audience = "https://api.example.com/?a=b&c"
	s, server := withOAuth2(t, http.StatusUnauthorized, tokens.Options{Params: map[string]string{"audience": audience, "scope": "read write"}})
	s.Settings["http.auth.oauth2.scopes"] = "[read, write]"
	s.Check().ExpectFindings(t, 1, `FAIL target token server .*400 Bad Request \(invalid_request\).*audience`)

	s.Settings["http.auth.oauth2.params.audience"] = strconv.Quote(audience)
	s.Check().ExpectFindings(t, 0, "OK target connected", "OK target got a token")
	expect.Equal(t, "requests from check", s.Target.Counts().Requests, 0)

	s.Sidecar.Start()
	s.LetOthersPass("order")
	expect.Equal(t, "tokens, one of them for check", len(server.Issued()), 2)
}

func TestShortLivedTokensAreRenewedWithoutARefusal(t *testing.T) {
	// The target never refuses, so only the announced lifetime can bring a new token.
	s, server := withOAuth2(t, http.StatusOK, tokens.Options{Lifetime: time.Second})
	s.Sidecar.Start()
	produced := 0
	s.Await("the third token to be used", func() bool {
		produced++
		name := "order-" + strconv.Itoa(produced)
		s.Produce(name)
		bearer, issued := s.AwaitRequests(name, 1)[0].Header.Get("Authorization"), server.Issued()
		return len(issued) >= 3 && bearer == "Bearer "+issued[len(issued)-1]
	})
}

func TestTargetThatRefusesEveryTokenDoesNotFloodTheTokenServer(t *testing.T) {
	s, server := withOAuth2(t, http.StatusForbidden, tokens.Options{})
	s.Settings["retry.max_attempts"] = "unlimited"
	s.Target.AnswerAll(http.StatusForbidden)
	s.Produce(scenario.Names("order-%d", 300)...)
	s.Sidecar.Start()
	s.Await("300 refusals", func() bool { return refusedRequests(s) >= 300 })
	// The first token, and one after each pause of 0, 1, 2, 4, 8, 16 and 32 seconds, outlast the test's wait limit.
	if got := server.Requests(); got < 2 || got > 8 {
		t.Errorf("%d requests for a token", got)
	}
}

func TestTokenServerThatIsDownOrRefusesIsAnOutage(t *testing.T) {
	s, server := withOAuth2(t, http.StatusForbidden, tokens.Options{})
	secret := scenario.WriteFile(t, "secret.txt", server.Secret())
	s.Settings["http.auth.oauth2.client_secret"], s.Settings["http.auth.oauth2.client_secret_file"] = "", secret
	server.Down()
	s.Check().ExpectFindings(t, 1, "OK target connected", "FAIL target token server .*connection refused; correct http.auth.oauth2.token_url")
	names := scenario.Names("order-%d", 100)
	s.Produce(names...)
	s.Sidecar.Start()
	s.Sidecar.AwaitLog("target down", "scope", "token_server", "cause", "token server "+server.Addr()+": connection refused")

	rotated := server.RotateSecret()
	server.Up()
	s.Await("the client to be refused", func() bool { return server.Requests() > 0 })
	s.Check().ExpectFindings(t, 1, `FAIL target token server .*401 Unauthorized \(invalid_client\); correct client_id and client_secret`)
	expect.Equal(t, "requests to the target", s.Target.Counts().Requests, 0)

	s.ReplaceFile(secret, rotated+"\n")
	s.AwaitAccepted(names...)
	s.AwaitFinished()
	s.RequireNoDeadLetters()
}
