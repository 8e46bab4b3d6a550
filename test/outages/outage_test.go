package outages

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestOutageLeavesTheBacklogInTheSource(t *testing.T) {
	t.Parallel()
	records, outage := 5_000, 2*time.Second
	if scenario.OnRealKafka() {
		records, outage = 50_000, 15*time.Second
	}
	for name, tc := range map[string]struct {
		fail       func(*target.Target)
		references int
	}{
		"connections refused": {(*target.Target).Down, 2000},
		"503":                 {func(to *target.Target) { to.AnswerAll(http.StatusServiceUnavailable) }, 2000},
		// It takes the first thousand to tell this from a run of bad records.
		"500 for every key": {func(to *target.Target) { to.AnswerAll(http.StatusInternalServerError) }, 1000 + 2000},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t, scenario.Partitions(4), scenario.Set("retry.max_attempts", "3"), scenario.WaitLimit(3*time.Minute))
			tc.fail(s.Target)
			s.Produce(scenario.NamesOverKeys("customer", records, records/10)...)
			s.Sidecar.Start()
			s.AwaitProbing(outage)

			s.Target.AnswerAll(http.StatusOK)
			s.Target.Up()
			s.Sidecar.AwaitLog("target up")
			s.AwaitFinished()

			s.RequireNoDeadLetters()
			references, accepted := len(s.References()), s.Target.Counts().Accepted
			t.Logf("%d records delivered, %d references made", accepted, references)
			if references >= tc.references || accepted != records {
				t.Errorf("want all %d delivered, with under %d references", records, tc.references)
			}
		})
	}
}

func TestSlowRecoveryLeavesTheBacklogInTheSource(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(4))
	s.Target.AnswerAll(http.StatusServiceUnavailable)
	s.Produce(scenario.Names("order-%d", 10_000)...)
	s.Sidecar.Start()
	s.AwaitProbing(2 * time.Second)

	// Probes have failed far ahead in each partition. When they succeed, all before them has been overtaken.
	s.Target.ScriptAll(target.InTurn(target.Reply{Delay: 400 * time.Millisecond}))
	s.AwaitMoreAccepted(900)
	if references := len(s.References()); references >= 1000 {
		t.Errorf("the outage made %d references, want under 1000", references)
	}
}

func TestOutageOnAQuietTopicSpendsNoAttempts(t *testing.T) {
	s := scenario.Start(t, scenario.Set("retry.max_attempts", "2"))
	s.Produce("before")
	s.AwaitAccepted("before")

	s.Target.AnswerAll(http.StatusBadGateway)
	s.Produce("during")
	s.AwaitRequests("during", 6)
	s.Target.AnswerAll(http.StatusOK)

	s.AwaitAccepted("during")
	if last := slices.MaxFunc(s.Requests("during"), func(a, b target.Request) int { return a.Attempt - b.Attempt }); last.Attempt != 1 {
		t.Errorf("the outage was counted against the record: %s", last)
	}
}

func TestTrafficRampsUpAfterAnOutage(t *testing.T) {
	const concurrency = 16
	s := scenario.New(t, scenario.Set("concurrency", "16"))
	s.Target.Down()
	s.Produce(scenario.Names("order-%d", 200)...)
	s.Sidecar.Start()
	s.Sidecar.AwaitLog("target down")

	// The target comes back cold: it takes one record, and keeps the rest waiting.
	warm := make(chan struct{})
	s.Target.ScriptAll(target.InTurn(target.Reply{}, target.Reply{Until: warm}))
	s.Target.Up()
	s.Await("full concurrency", func() bool { return s.Target.Counts().InFlight == concurrency })
	requests := s.Target.Requests()
	if took := requests[concurrency].Arrived.Sub(requests[0].Answered); took < time.Second {
		t.Errorf("the target was back under full load after only %s", took)
	}
	close(warm)
	s.AwaitFinished()
}

func TestTargetShutsDownJustBeforeSIGTERM(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2), scenario.Set("retry.max_attempts", "1"))
	s.Target.HangAll()
	s.Produce(scenario.NamesOverKeys("customer", 400, 200)...)
	s.Await("every sender to be busy", func() bool { return s.Target.Counts().InFlight == 64 })

	s.Target.Down()
	s.Sidecar.Stop()
	s.RequireNoDeadLetters()

	s.Target.AnswerAll(http.StatusOK)
	s.Target.Up()
	s.Sidecar.Start()
	s.AwaitFinished()
	s.RequireNoDeadLetters()
}

func TestRunOfBadRecordsIsNoOutage(t *testing.T) {
	t.Parallel()
	bad, healthy := scenario.Names("bad-%d", 500), scenario.Names("healthy-%d", 500)
	passTheRun := func(t *testing.T, opt scenario.Option) *scenario.Scenario {
		s := scenario.NewWithAdmin(t, opt)
		for _, name := range bad {
			s.Target.Answer(name, http.StatusInternalServerError)
		}
		s.Produce(slices.Concat(bad, healthy)...)
		s.Sidecar.Start()
		s.AwaitAccepted(healthy...)
		s.AwaitCommitPast(healthy...)

		expect.Equal(t, "outages in the log", s.Sidecar.Log().With("msg", "target down").String(), "")
		s.Sidecar.AdminServer().AwaitMetrics(s.Connector, map[string]float64{
			`reseek_waiting_seconds_total{reason="target_down"}`: 0,
			`reseek_waiting_seconds_total{reason="throttled"}`:   0,
			`reseek_waiting_seconds_total{reason="pace"}`:        0,
		})
		return s
	}

	t.Run("the healthy records wait for no retry", func(t *testing.T) {
		s := passTheRun(t, scenario.NoRetries())
		s.AwaitOpenReferences(len(bad))
	})
	t.Run("the bad records spend their attempts", func(t *testing.T) {
		s := passTheRun(t, scenario.Set("retry.max_attempts", "3"))
		s.AwaitFinished()
		letters := s.DeadLetters()
		for _, letter := range letters {
			if letter.Reason != stored.Exhausted || letter.Attempts != 3 || letter.Status != http.StatusInternalServerError {
				t.Fatalf("got dead letter %s", letter)
			}
		}
		expect.Equal(t, "dead letters", len(letters), len(bad))
	})
}

func TestRunOfBadRecordsThatLooksLikeAnOutageIsProbedPast(t *testing.T) {
	s := scenario.New(t, scenario.Set("retry.max_attempts", "2"))
	bad, healthy := scenario.Names("bad-%d", 1500), scenario.Names("healthy-%d", 100)
	for _, name := range bad {
		s.Target.Answer(name, http.StatusInternalServerError)
	}
	s.Produce(slices.Concat(bad, healthy)...)
	s.Sidecar.Start()

	s.AwaitAccepted(healthy...)
	s.AwaitFinished()
	if letters := s.DeadLetters(); len(letters) != len(bad) {
		t.Errorf("got %d dead letters, want %d", len(letters), len(bad))
	}
}
