package requests

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"reseek/test/internal/changes"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

var streamSeed = flag.Uint64("stream-seed", 1, "the seed of the change streams")

const (
	streamPartitions = 6
	debeziumRecipe   = "../../docs/examples/debezium.yaml"
)

func TestAShortChangeStreamLeavesTheTargetEqualToTheTable(t *testing.T) {
	t.Parallel()
	testChangeStream(t, 1500)
}

func TestAChangeStreamOf100000LeavesTheTargetEqualToTheTable(t *testing.T) {
	t.Parallel()
	testChangeStream(t, 100_000, scenario.RealKafka(), scenario.WaitLimit(3*time.Minute))
}

func testChangeStream(t *testing.T, n int, opts ...scenario.Option) {
	opts = append(opts, scenario.Partitions(streamPartitions))
	t.Run("one request for each record", func(t *testing.T) {
		s := scenario.New(t, opts...)
		deliverThroughTwoCrashes(t, s, n, (*changes.Target).ServeSingle, func(url string) {
			s.StartRecipe(debeziumRecipe, "customers", url)
		})
	})
	t.Run("batches", func(t *testing.T) {
		s := scenario.New(t, opts...)
		s.ExpectOtherTarget()
		s.Sidecar.Static()
		s.Settings["on_null"] = "skip"
		s.Settings["retry.max_attempts"] = "" // the default, so that blaming the wrong item would show
		s.Settings["http.batch"] = `{max_records: 200, in_order: true, mix_partitions: true, results: '{stopped_at: .index}', results_status: [400, 500]}`
		deliverThroughTwoCrashes(t, s, n, (*changes.Target).ServeBatch, func(url string) {
			s.Settings["http.url"] = url
			s.Sidecar.Start()
		})
	})
}

type serveChanges func(*changes.Target, http.ResponseWriter, *http.Request)

// deliverThroughTwoCrashes kills reseek at each third of the stream, when the target has stored changes that it has not answered.
func deliverThroughTwoCrashes(t *testing.T, s *scenario.Scenario, n int, serve serveChanges, start func(url string)) {
	stream := changes.NewStream(*streamSeed, n, streamPartitions)
	s.ProduceRecords(stream.Records...)
	target := changes.NewTarget(stream)
	// Each run has a server of its own. Closing it waits for the requests of the killed process, so none is applied later.
	run := func(hangAfter int) *httptest.Server {
		target.HangAfter(hangAfter)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(target, w, r) }))
		t.Cleanup(server.Close)
		t.Cleanup(server.CloseClientConnections)
		start(server.URL)
		return server
	}
	for _, hangAfter := range []int{n / 3, 2 * n / 3} {
		hung := target.Counts().Hung
		server := run(hangAfter)
		s.Await("a request to hang", func() bool { return target.Counts().Hung > hung })
		s.Sidecar.Kill()
		server.Close()
	}
	run(n)
	s.AwaitFinished()

	counts := target.Counts()
	t.Logf("seed %d: %d rows, %+v", *streamSeed, len(stream.Table), counts)
	expect.Equal(t, "the target's rows", target.API.Rows(), stream.Table)
	expect.Equal(t, "changes stored", counts.Stored, n)
	expect.Equal(t, "changes stored before an earlier one of their row", counts.Early, 0)
	deadLettered := map[string]bool{} // A crash can repeat a dead letter.
	for _, letter := range s.DeadLetters() {
		deadLettered[string(letter.Raw.Value)] = true
	}
	expect.Equal(t, "dead letters", deadLettered, stream.Rejected())
}
