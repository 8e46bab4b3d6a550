package destinations

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestSickTenantsLeaveTheOthersOnTime(t *testing.T) {
	s := scenario.New(t, scenario.Tenants(), scenario.Set("concurrency", "16"), scenario.Set("http.timeout", "5m"))
	answer := s.Target.HangTenant("silent")
	s.Target.ScriptTenant("slow", target.InTurn(target.Reply{Delay: 1200 * time.Millisecond}))
	s.Target.ThrottleTenant("throttled", 3600)
	silent, slow := scenario.Names("silent/order-%d", 200), scenario.Names("slow/order-%d", 200)
	s.Produce(slices.Concat(silent, slow, scenario.Names("throttled/order-%d", 200))...)
	s.Sidecar.Start()

	// The first round comes before any sick tenant has shown what it is, and the second after.
	for round := range 2 {
		healthy := scenario.Names(fmt.Sprint("healthy-", round, "/order-%d"), 200)
		s.Produce(healthy...)
		s.AwaitAccepted(healthy...)
		s.Await("the slow tenant to be served too", func() bool { return s.Target.AcceptedOfTenant("slow") > 0 })
	}
	if served := s.Target.AcceptedOfTenant("slow"); served > len(slow)/2 {
		t.Errorf("the healthy tenants waited for %d of the slow one's %d records", served, len(slow))
	}

	answer()
	s.Target.AnswerTenant("slow", http.StatusOK)
	s.AwaitAccepted(slices.Concat(silent, slow)...)
	s.RequireNoDeadLetters()
	if down := s.Sidecar.Log().With("msg", "target down"); len(down) > 0 {
		t.Errorf("three tenants were taken for the whole target:\n%s", down)
	}
}

func TestManyTenantsBehindOneDeadHostAreOneOutage(t *testing.T) {
	t.Parallel()
	const tenants, records = 500, 4000
	names := make([]string, records)
	for i := range names {
		names[i] = fmt.Sprintf("tenant-%d/order-%d", i%tenants, i)
	}
	for name, fail := range map[string]func(*target.Target){
		"connections refused": (*target.Target).Down,
		"503":                 func(to *target.Target) { to.AnswerAll(http.StatusServiceUnavailable) },
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t, scenario.Tenants(), scenario.Partitions(2), scenario.Set("retry.max_attempts", "3"))
			fail(s.Target)
			s.Produce(names...)
			s.Sidecar.Start()
			s.AwaitProbing(500 * time.Millisecond)
			before := s.Target.Counts().Requests
			s.AwaitProbing(500 * time.Millisecond)
			if probes := s.Target.Counts().Requests - before; probes > tenants/10 {
				t.Errorf("the host of %d tenants got %d probes in a moment", tenants, probes)
			}
			expect.Equal(t, "backlogs", len(s.Backlogs()), 0)
			// Counted now, since a recovery that takes seconds gives references to the records that others overtake.
			if references := len(s.References()); references >= records/4 {
				t.Errorf("%d of %d records got a reference, want most left in the source", references, records)
			}

			s.Target.AnswerAll(http.StatusOK)
			s.Target.Up()
			s.AwaitAccepted(names...)
			s.AwaitFinished()
			s.RequireNoDeadLetters()
			expect.Equal(t, "outages in the log", len(s.Sidecar.Log().With("msg", "target down")), 1)
		})
	}
}

func TestRecordThatNamesNoTenantIsInvalid(t *testing.T) {
	s := scenario.Start(t, scenario.Tenants())
	longest := strings.Repeat("x", 200)
	invalid := []string{"ann:no header", "/ann:empty", longest + "x/ann:too long", "\xff/ann:not UTF-8"}
	valid := []string{longest + "/ann", "a/b \"c\"/ann"}
	s.Produce(slices.Concat(invalid, valid)...)

	s.AwaitAccepted(valid...)
	for _, name := range invalid {
		letter := s.AwaitDeadLetter(name)
		if letter.Reason != stored.Invalid || letter.Header("reseek.destination") != "" {
			t.Errorf("got dead letter %s for destination %q", letter, letter.Header("reseek.destination"))
		}
		s.RequireSent(name, 0)
	}
}

func TestOpenReferencesFollowANewDestinationsBy(t *testing.T) {
	s := scenario.New(t, scenario.Tenants())
	byTenant := s.Settings["destinations.by"]
	s.Settings["destinations.by"] = ""
	s.Target.Answer("acme/ann:1", http.StatusInternalServerError)
	s.Produce("acme/ann:1", "acme/ann:2", "bolt/ann:3")
	s.Sidecar.Start()
	s.AwaitReference("bolt/ann:3", stored.Waiting) // Without destinations, the three share a key.
	s.AwaitCommitPast("bolt/ann:3")

	var table []byte
	for _, row := range []string{"acme", "bolt", "eu-acme"} {
		table = fmt.Appendf(table, "%s: {http: {url: %q}}\n", row, s.Target.URL()+"/"+row)
	}
	s.Settings["destinations.file"] = filepath.Join(t.TempDir(), "tenants.yaml")
	s.Must(os.WriteFile(s.Settings["destinations.file"], table, 0o600))
	// restart requires that every request of the next run goes to its row.
	restart := func(by string, rows map[string]string, story func()) {
		s.Sidecar.Stop()
		before := s.Target.Counts().Requests
		s.Settings["destinations.by"] = by
		s.Sidecar.Start()
		story()
		for _, r := range s.Target.Requests()[before:] {
			tenant, _, _ := strings.Cut(string(r.Body), "/")
			expect.Equal(t, "the URL of "+r.String(), r.URL, "/records/"+rows[tenant])
		}
	}
	awaitDestination := func(want string) {
		s.AwaitReferenceThat("acme/ann:1", "names "+want, func(ref stored.Reference) bool { return ref.Destination == want })
	}

	restart(byTenant, map[string]string{"acme": "acme", "bolt": "bolt"}, func() {
		s.AwaitAccepted("bolt/ann:3")
		awaitDestination("acme")
	})
	restart(`"eu-{header.tenant}"`, map[string]string{"acme": "eu-acme"}, func() {
		awaitDestination("eu-acme")
		s.Target.Answer("acme/ann:1", http.StatusOK)
		s.AwaitAccepted("acme/ann:1", "acme/ann:2")
	})
	s.AwaitFinished()
}

func TestFloodOfTenantNamesLeavesNothingBehind(t *testing.T) {
	const nameBytes = 200
	flood := 4000
	if scenario.OnRealKafka() {
		flood = 50_000
	}
	s := scenario.New(t, scenario.Tenants())
	s.Global["admin.listen"], s.Global["admin.profiling"] = "127.0.0.1:0", "true"
	s.Sidecar.Start()
	admin := s.Sidecar.AdminServer()
	liveHeap := func() int {
		for range 2 { // The second collection empties the pools.
			admin.Expect(http.StatusOK, http.MethodGet, "/debug/pprof/heap?gc=1")
		}
		_, rest, _ := strings.Cut(admin.Expect(http.StatusOK, http.MethodGet, "/metrics"), "\ngo_memstats_heap_alloc_bytes ")
		text, _, _ := strings.Cut(rest, "\n")
		size, err := strconv.ParseFloat(text, 64)
		s.Must(err)
		return int(size)
	}
	// The same load on a few names gives the size of the buffers and connections.
	deliver := func(round, tenants int) {
		names := make([]string, flood)
		for i := range names {
			names[i] = fmt.Sprintf("%0*d/order-%d-%d", nameBytes, i%tenants, round, i)
		}
		s.Produce(names...)
		s.AwaitAccepted(names...)
		s.AwaitFinished()
	}

	deliver(1, 50)
	heapBefore, seriesBefore := liveHeap(), len(admin.Metrics(s.Connector))
	deliver(2, flood)

	t.Logf("%d names took the live heap from %d KiB to %d KiB", flood, heapBefore>>10, liveHeap()>>10)
	if series := len(admin.Metrics(s.Connector)); series > seriesBefore+50 {
		t.Errorf("the metrics went from %d series to %d", seriesBefore, series)
	}
	s.Await("the heap to hold less than the names themselves would take", func() bool { return liveHeap()-heapBefore < flood*nameBytes })
}
