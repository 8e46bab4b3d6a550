package outages

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestRateLimitCoversPartitionsAndRetries(t *testing.T) {
	const perSecond = 50
	s := scenario.Start(t, scenario.Partitions(4), scenario.Set("rate_limit", "50"))
	names := scenario.Names("order-%d", 100)
	for name := range slices.Chunk(names, 2) {
		s.Target.Answer(name[0], http.StatusInternalServerError, http.StatusOK)
	}
	began := time.Now()
	s.Produce(names...)

	s.AwaitAccepted(names...)
	for i, r := range s.Target.Requests() {
		// An instance that was idle may send one request early.
		if elapsed := r.Arrived.Sub(began); float64(i-1) > perSecond*elapsed.Seconds() {
			t.Fatalf("request %d arrived after only %s", i+1, elapsed)
		}
	}
}

// A compacted source gets no backlogs, so there one stuck key can reach the cap.
func TestPartitionAtTheCapWaitsAndSaysWhy(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2), scenario.TopicConfig("cleanup.policy", "compact"), scenario.Set("retry.max_references", "10"))
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.ProduceTo(s.Topic, 0, scenario.Names("ann:%d", 30)...)
	waiting := s.Sidecar.AwaitLog("partition waiting", "partition", s.Topic+"/0")
	if !strings.Contains(waiting.Attrs["cause"], "retry.max_references") {
		t.Errorf("the log does not name the cap: %s", waiting.Text)
	}

	s.ProduceTo(s.Topic, 0, "bob")
	s.ProduceTo(s.Topic, 1, "cat")
	s.AwaitAccepted("cat") // Its partition is under its share.
	s.AwaitRequests("ann:0", len(s.Requests("ann:0"))+3)
	s.RequireSent("bob", 0)
	if open := len(s.References().Open()); open != 10 {
		t.Errorf("%d references are open, want 10", open)
	}

	s.Target.AnswerKey("ann", http.StatusOK)
	s.AwaitAccepted("ann:29", "bob")
	s.Sidecar.AwaitLog("partition going on", "partition", s.Topic+"/0")
}

func TestCapNeverKeepsANewOwnerFromItsReferences(t *testing.T) {
	s := scenario.Start(t)
	bad := scenario.Names("bad-%d", 10)
	for i, name := range bad {
		s.Target.Answer(name, http.StatusInternalServerError)
		s.Produce(fmt.Sprint("good-", i), name)
	}
	for _, name := range bad {
		s.AwaitReferenceThat(name, "has two attempts", func(ref stored.Reference) bool { return ref.Attempts >= 2 })
	}

	// As after a crash, the references lie above the commit. They are also more than the cap allows.
	s.Sidecar.Stop()
	s.ResetOffset(0)
	s.Settings["retry.max_references"] = "4"
	before := s.References().Open()
	for _, name := range bad {
		s.Target.Answer(name, http.StatusOK)
	}
	s.Sidecar.Start()

	s.AwaitAccepted(bad...)
	for _, name := range bad {
		requests := s.Requests(name)
		if got, want := requests[len(requests)-1].Attempt, before[s.ID(name)].Attempts+1; got != want {
			t.Errorf("%s was resumed at attempt %d, want %d", name, got, want)
		}
	}
	s.AwaitFinished()
}

func TestMemoryStaysFlatUnderNothingBut429s(t *testing.T) {
	const records, size = 3000, 64 << 10
	s := scenario.Start(t, scenario.Set("max_buffer_bytes", "1MiB"), scenario.WaitLimit(3*time.Minute))
	value := bytes.Repeat([]byte("x"), size)
	// passThroughAnOutage takes a backlog through an outage, and returns the most memory used so far.
	passThroughAnOutage := func(n int) int64 {
		backlog := make([]*kgo.Record, n)
		for i := range backlog {
			backlog[i] = &kgo.Record{Key: fmt.Append(nil, i), Value: value}
		}
		// An outage may open more references the longer it lasts, so it must not include the time that producing takes.
		s.Operate(0, "pause")
		s.ProduceRecords(backlog...)
		s.Target.AnswerAll(http.StatusTooManyRequests)
		outages := func() int { return len(s.Sidecar.Log().With("msg", "target down")) }
		earlier := outages()
		s.Operate(0, "resume")
		s.Await("the outage to show", func() bool { return outages() > earlier })
		s.AwaitProbing(time.Second)
		s.Target.AnswerAll(http.StatusOK)
		s.AwaitFinished()
		peak, measurable := s.Sidecar.PeakMemory()
		if !measurable {
			t.Skip("needs /proc")
		}
		return peak
	}

	small, large := passThroughAnOutage(records/8), passThroughAnOutage(records)

	references := len(s.References())
	t.Logf("eight times the backlog, %d MiB, took memory from %d to %d MiB; %d references were made", records*size>>20, small>>20, large>>20, references)
	// The race detector's shadow memory is several times the heap and would be most of the figure.
	memoryGrew := !scenario.RaceDetector() && large-small > records*size/4
	if memoryGrew || references > records/3 {
		t.Error("want the backlog left in the source topic")
	}
}

func TestPartitionsWithLargeBatchesTakeTurnsWithTheMemory(t *testing.T) {
	const partitions, size = 48, 900 << 10
	s := scenario.Start(t, scenario.Partitions(partitions), scenario.Set("max_buffer_bytes", "4MiB"), scenario.WaitLimit(3*time.Minute))
	s.Produce("first")
	s.AwaitFinished()
	s.Sidecar.Stop()
	before := s.Target.Counts().Accepted
	for partition := range int32(partitions) {
		for range 3 {
			s.ProduceRecords(&kgo.Record{Partition: partition, Key: []byte("k"), Value: bytes.Repeat([]byte("x"), size)})
		}
	}
	s.Sidecar.Start()
	s.AwaitFinished()

	expect.Equal(t, "accepted", s.Target.Counts().Accepted-before, 3*partitions)
	peak, measurable := s.Sidecar.PeakMemory()
	t.Logf("peak memory: %d MiB", peak>>20)
	if measurable && !scenario.RaceDetector() && peak > 128<<20 {
		t.Error("want it to follow max_buffer_bytes")
	}
}

func TestMaxAgeEndsRetriesThatDoNotCount(t *testing.T) {
	s := scenario.Start(t, scenario.Set("retry.max_age", "2s"))
	s.Target.Down()
	s.Produce("order")

	letter := s.AwaitDeadLetter("order")
	if age := letter.Raw.Timestamp.Sub(s.Record("order").Timestamp); letter.Reason != stored.Expired || age < 2*time.Second {
		t.Errorf("after %s, got dead letter %s", age, letter)
	}
	s.AwaitTombstone("order")
}

func TestTimeToLiveRunsFromTheRecordsTimestamp(t *testing.T) {
	s := scenario.Start(t, scenario.Set("ttl", "1h"))
	s.Target.Answer("ann:ageing", http.StatusInternalServerError)
	expiry := time.Now().Add(2 * time.Second).Truncate(time.Millisecond)
	s.ProduceStamped(time.Now().Add(-2*time.Hour), "ann:stale")
	s.ProduceStamped(expiry.Add(-time.Hour), "ann:ageing")
	s.Produce("ann:fresh")

	s.AwaitAccepted("ann:fresh")
	s.RequireSent("ann:stale", 0)
	stale, ageing := s.AwaitDeadLetter("ann:stale"), s.AwaitDeadLetter("ann:ageing")
	if stale.Reason != stored.Expired || ageing.Reason != stored.Expired {
		t.Errorf("got dead letters %s and %s, want both expired", stale, ageing)
	}
	if early := expiry.Sub(ageing.Raw.Timestamp); early > 0 {
		t.Errorf("the record expired %s early", early)
	}
}
