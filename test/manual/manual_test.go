package manual

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestTheReadmeWorks(t *testing.T) {
	s := scenario.New(t, scenario.RealKafka())
	r := newReader(t, s, "../../README.md", s.Target.Addr())
	if makes := r.next(); !strings.HasPrefix(makes, "make demo") { // whose command has tests of its own
		t.Fatalf("the README begins with:\n%s", makes)
	}
	s.Must(os.WriteFile(filepath.Join(r.dir, "reseek.yaml"), []byte(r.next()), 0o600))
	s.Target.Answer("ann:1", http.StatusInternalServerError)
	s.Produce("ann:1", "ann:2")
	process, _ := r.start(r.next())
	s.AwaitReference("ann:1", stored.Retrying)
	s.AwaitReference("ann:2", stored.Waiting)
	s.Target.Answer("ann:1", http.StatusOK)
	s.AwaitTombstone("ann:1", "ann:2")

	kcat, _, _ := strings.Cut(strings.TrimPrefix(r.next(), "$ "), "\n")
	first, second := s.ID("ann:1").String(), s.ID("ann:2").String()
	r.run(kcat, first+` {"v":1,"state":"retrying","attempts":`, second+` {"v":1,"state":"waiting","attempts":0,`, first+" NULL")
	process.Signal(syscall.SIGTERM)
	expect.Equal(t, "a clean stop", process.Wait(time.Minute) && process.State().Success(), true)
	expect.Equal(t, "blocks left", len(r.blocks), 0)
}

func TestGettingStartedLeadsFromConnectToARedrivenDeadLetter(t *testing.T) {
	s := scenario.New(t, scenario.RealKafka())
	s.Settings["storage.dead_letter_topic"] = "unused" // by the audit, which knows only the scenario's own target
	address := port.Unused(t)
	r := newReader(t, s, "../../docs/getting-started.md", address.Addr)

	_, received := r.start(r.next())
	s.Await("the receiver to listen", func() bool {
		response, err := http.Get("http://" + address.Addr)
		return err == nil && response.Body.Close() == nil
	})
	r.run(r.next())
	r.run(r.next())
	_, logged := r.start(r.next())
	s.Await("the flaky order to recover", logged("record recovered"))
	s.Await("the bad order to be dead-lettered", logged("record dead-lettered"))
	r.run(r.next(), s.Topic+"/0/2", "unknown currency", "EURO")
	r.run(r.next())
	s.Await("the corrected order", received(`204 for attempt 1 at b'{"item":"cocoa","currency":"EUR"}'`))
	expect.Equal(t, "blocks left", len(r.blocks), 0)
}

func TestTheRunbookRepairsADeadLetter(t *testing.T) {
	const broken, fixed = `{"currency":"EURO"}`, `{"currency":"EUR"}`
	s := scenario.Start(t)
	s.Produce("ann", "bob") // so that the order has the offset that the page gives it
	s.Target.ScriptAll(func(r target.Request) target.Reply {
		if string(r.Body) == broken {
			return target.Reply{Status: http.StatusUnprocessableEntity, Body: "unknown currency"}
		}
		return target.Reply{}
	})
	order := s.ProducePayload([]byte("cy"), []byte(broken))
	s.AwaitFinished()
	s.ExpectReopened([]string{order}, fixed)
	id := s.ID(order).String()
	r := newReader(t, s, "../../docs/operating.md", s.Target.Addr())
	s.Must(os.Symlink(s.Sidecar.Config(), filepath.Join(r.dir, "reseek.yaml")))

	r.run(r.next(), id, "unknown currency", broken)
	r.run(r.next())
	r.run(r.next())
	s.AwaitAccepted(order)
	s.AwaitFinished()
	before, after := s.Requests(order)[0], s.Requests(order)[1]
	expect.Equal(t, "key and value", []string{string(after.Key), string(after.Body)}, []string{"cy", fixed})
	if key := after.Header.Get("Idempotency-Key"); key == before.Header.Get("Idempotency-Key") {
		t.Errorf("the corrected order kept the Idempotency-Key %q", key)
	}
	r.run(r.next(), "finished: delivered", "answered 200", "No dead letters match.")
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor := regexp.MustCompile(`[^\w -]`)
	for _, page := range append(expect.Must(filepath.Glob("../../docs/*.md")), "../../README.md") {
		for _, found := range link.FindAllStringSubmatch(string(expect.Must(os.ReadFile(page))), -1) {
			path := page
			if found[1] != "" {
				path = filepath.Join(filepath.Dir(page), found[1])
			}
			_, err := os.Stat(path)
			leads := err == nil && found[2] == ""
			text, _ := os.ReadFile(path) // nothing, for a folder
			for _, title := range heading.FindAllStringSubmatch(string(text), -1) {
				leads = leads || strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == found[2]
			}
			if !leads {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
	}
}

func TestTheWebhooksRecipeWorks(t *testing.T) {
	s := scenario.New(t, scenario.RealKafka())
	s.WaiveAudit() // kcat produces the records
	r := newReader(t, s, "../../docs/destinations.md", s.Target.Addr())
	for i, block := range r.blocks {
		r.blocks[i] = strings.ReplaceAll(block, "webhooks", s.Name)
	}
	s.Must(os.WriteFile(filepath.Join(r.dir, "reseek.yaml"), []byte(r.next()), 0o600))
	s.Must(os.WriteFile(filepath.Join(r.dir, "tenants.yaml"), []byte(r.next()), 0o600))
	awaitSigned := func(path string, signatures int) {
		s.Await(fmt.Sprint(signatures, " signatures at ", path), func() bool {
			return slices.ContainsFunc(s.Target.Requests(), func(r target.Request) bool {
				return r.URL == path && r.Status == http.StatusOK && len(strings.Fields(r.Header.Get("Webhook-Signature"))) == signatures
			})
		})
	}
	_, printed := r.start(r.next())
	send := r.next()
	r.run(send)
	awaitSigned("/acme", 1)
	r.run(r.next(), `"globex": connected`)
	r.run(r.next())
	awaitSigned("/globex", 1)
	s.Await("the rotation", printed("secret reloaded"))
	r.run(send)
	awaitSigned("/acme", 2)
	r.run(r.next(), "acme", "globex")
	expect.Equal(t, "blocks left", len(r.blocks), 0)
}
