package auth

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
	"reseek/test/internal/tokens"
)

func topicText(s *scenario.Scenario, topic string) string {
	var text strings.Builder
	for _, r := range s.Read(topic) {
		fmt.Fprintf(&text, "%s %s %s\n", r.Key, r.Value, r.Headers)
	}
	return text.String()
}

// placesHolding returns the names of the places in which any of the texts occurs.
func placesHolding(places map[string]string, texts ...string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(places)) {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(places[name], text) }) {
			names = append(names, name)
		}
	}
	return names
}

// Every configured secret holds "hush". The target echoes them all, along with a planted
// one that reseek was not told of, which the search must find wherever an answer is kept.
func TestNoSecretAppearsAnywhere(t *testing.T) {
	t.Parallel()
	const planted = "planted-secret"
	encode := func(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) }
	for _, scheme := range []string{"url", "basic", "bearer", "oauth2"} {
		t.Run(scheme, func(t *testing.T) {
			s := scenario.NewWithAdmin(t)
			server := tokens.New(t, tokens.Options{})
			user, secrets := "", []string{"hush", encode("ada:hush-1"), encode("ada:hush-2"), encode("hush-signing-key-0")}
			credential := scenario.WriteFile(t, "credential.txt", "hush-1")
			switch scheme {
			case "url":
				user = "ada:hush-1@"
			case "basic":
				s.Settings["http.auth.basic.username"], s.Settings["http.auth.basic.password_file"] = "ada", credential
			case "bearer":
				s.Settings["http.auth.bearer.token_file"] = credential
			case "oauth2":
				server.Configure(s.Settings, "http.auth.oauth2")
				s.Settings["http.auth.oauth2.token_url"] += "?key=hush"
				s.Settings["http.auth.oauth2.params.password"] = "hush-param"
				secrets = append(secrets, server.Secret(), encode(tokens.ClientID+":"+server.Secret()))
			}
			url := "http://" + user + s.Target.Addr() + "/hush-1-in-the-path?sig=hush-1%2Fq"
			urlFile, headerFile := scenario.WriteFile(t, "url.txt", url), scenario.WriteFile(t, "header.txt", "hush-1-header")
			s.Settings["http.url"], s.Settings["http.url_file"], s.Settings["http.header_files.x-session"] = "", urlFile, headerFile
			s.Settings["http.auth.api_key.value"], s.Settings["http.headers.x-fixed"] = "hush-key", "hush-fixed"
			s.Settings["http.signature.secret"] = "whsec_" + encode("hush-signing-key-0")
			s.Global["log.level"] = "debug"

			var first string
			echo := func(status int) target.Script {
				return func(r target.Request) target.Reply {
					h := r.Header
					text := strings.Join([]string{r.URL, h.Get("Authorization"), h.Get("X-Session"), h.Get("X-Api-Key"), h.Get("X-Fixed")}, " ")
					if user, password, ok := (&http.Request{Header: h}).BasicAuth(); ok {
						text += " " + user + ":" + password
					}
					if first == "" {
						first = text
					}
					return target.Reply{Status: status, Header: http.Header{"X-Echo": {text}}, Body: planted + " " + text + " was " + first + " end"}
				}
			}
			s.Target.ScriptAll(echo(http.StatusBadRequest))
			s.Target.Script("failing", echo(http.StatusForbidden))
			s.Sidecar.Start()
			s.Produce("before")
			s.AwaitDeadLetter("before")

			s.ReplaceFile(credential, "hush-2")
			s.ReplaceFile(headerFile, "hush-2-header")
			s.ReplaceFile(urlFile, strings.ReplaceAll(url, "hush-1", "hush-2"))
			s.Sidecar.AwaitLog("secret reloaded", "file", urlFile)
			s.Sidecar.AwaitLog("secret reloaded", "file", headerFile)
			s.Produce("after", "failing")
			s.AwaitDeadLetter("after")
			if answer := s.AwaitReference("failing", stored.Retrying).Error; !strings.HasSuffix(answer, " end") {
				t.Errorf("the echo was not stored whole: %s", answer)
			}
			expect.Equal(t, "the rotated header", s.Requests("after")[0].Header.Get("X-Session"), "hush-2-header")

			places := map[string]string{}
			command := func(name string, result scenario.Result) { places[name] += result.Stdout + result.Stderr }
			command("dlq show", s.Operate(0, "dlq", "show", s.ID("after").String()))
			command("refs show", s.Operate(0, "refs", "show", s.ID("failing").String()))
			command("status", scenario.Reseek(t, nil, "status", "-c", s.Sidecar.Config()))
			command("check", s.Check("--sample"))

			// Errors: a file with a bad value, a token server that echoes as it refuses, and a target that is gone.
			s.ReplaceFile(headerFile, "hush\nhush")
			s.Sidecar.AwaitLog("cannot reload a secret; its last value stays in use")
			command("check", s.Check())
			s.ReplaceFile(headerFile, "hush-2-header")
			server.RotateSecret()
			if scheme == "oauth2" {
				s.Await("the token server's refusal to be logged", func() bool { return len(s.Sidecar.Log().Containing("invalid_client")) > 0 })
			}
			s.Target.Down()
			s.Await("the lost connection to be logged", func() bool { return len(s.Sidecar.Log().Containing("connection refused")) > 0 })
			command("check", s.Check())
			command("status", scenario.Reseek(t, nil, "status", "-c", s.Sidecar.Config()))
			admin, connector := s.Sidecar.AdminServer(), "/connectors/"+s.Name
			for _, route := range []string{
				"/metrics", "/readyz", "/healthz", "/connectors?expand=info&expand=status", connector, connector + "/config", connector + "/status", connector + "/tasks",
			} {
				_, body := admin.Do(http.MethodGet, route)
				places["admin"] += body
			}
			s.Sidecar.Stop()
			places["log"], places["references"], places["dead letters"] = s.Sidecar.Log().String(), topicText(s, s.ReferenceTopic()), topicText(s, s.DeadLetterTopic())

			for _, name := range placesHolding(places, append(secrets, server.Issued()...)...) {
				t.Errorf("a secret is in %s:\n%s", name, places[name])
			}
			expect.Equal(t, "places with the planted secret", placesHolding(places, planted), []string{"dead letters", "dlq show", "references", "refs show", "status"})
			expect.Equal(t, "places that were read", placesHolding(places, s.Name), slices.Sorted(maps.Keys(places)))
		})
	}
}
