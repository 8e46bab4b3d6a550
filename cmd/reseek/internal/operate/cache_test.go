package operate

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"reseek/config"
	"reseek/dlq"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// shortReadOperator has a broker of its own, and gives up every long read at the first chance.
func shortReadOperator(t *testing.T) *Operator {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "orders"))
	must(t, err)
	t.Cleanup(broker.Close)
	cfg, err := config.Load("", []string{
		"RESEEK_KAFKA__BROKERS=" + broker.ListenAddrs()[0], "RESEEK_CONNECTORS__ORDERS__TOPICS=orders", "RESEEK_CONNECTORS__ORDERS__HTTP__URL=http://127.0.0.1:1",
	})
	must(t, err)
	cluster, err := dlq.Connect(cfg.Kafka)
	must(t, err)
	t.Cleanup(cluster.Close)
	o := New(cluster, cfg, &cfg.Connectors[0], "ann", slog.New(slog.DiscardHandler))
	t.Cleanup(o.Close)
	o.MaxReadTime = time.Nanosecond
	must(t, cluster.CreateTopics(t.Context(), o.settings.Storage, dlq.Sources{Partitions: 2}), o.openStore(t.Context()))
	return o
}

// insist asks until the reading is done, and returns how often it was not.
func insist[T any](t *testing.T, ask func() (T, error)) (answer T, delays int) {
	t.Helper()
	for reached := (Progress{}); ; delays++ {
		answer, err := ask()
		reading, delayed := errors.AsType[StillReading](err)
		if !delayed {
			must(t, err)
			return answer, delays
		}
		if reading.Progress == reached {
			t.Fatalf("asking again got no further than %+v", reached)
		}
		reached = reading.Progress
	}
}

func TestShortPagesAndInterruptedReadsMissNoLetter(t *testing.T) {
	const perPartition = 2*blockSize + 100
	o, ctx := shortReadOperator(t), t.Context()
	var letters []dlq.DeadLetter
	for i := range int64(2 * perPartition) {
		id := dlq.Partition{Topic: "orders", Number: int32(i % 2)}.At(i / 2)
		letters = append(letters, dlq.DeadLetter{ID: id, Reference: dlq.Reference{Reason: dlq.Rejected, TopicID: dlq.TopicID{1}}, Record: &dlq.Record{Key: fmt.Append(nil, i%997)}})
	}
	early := letters[10]
	early.Reference.Generation = 1
	must(t, o.store.WriteDeadLetters(ctx, append(letters, early, early))...) // it fails again, and a crash repeats that

	for _, tc := range []struct {
		filter Filter
		limit  int
	}{{Filter{Key: []byte("10")}, 3}, {Filter{Key: []byte("absent")}, 3}, {Filter{}, 200}} {
		var want, got []int64
		_, err := o.DeadLetters(ctx, tc.filter, false, func(l DeadLetter) error { want = append(want, l.Letter()); return nil })
		must(t, err)
		for cursor := ""; ; {
			page, err := o.PageOfDeadLetters(ctx, tc.filter, false, cursor, tc.limit)
			must(t, err)
			if len(page.Letters) > tc.limit || page.Next != "" && page.Next == cursor {
				t.Fatalf("from %q came %d letters and the cursor %q", cursor, len(page.Letters), page.Next)
			}
			for _, l := range page.Letters {
				got = append(got, l.Letter())
			}
			cursor = page.Next
			if cursor == "" {
				break
			}
		}
		slices.Sort(want)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("key %q: the pages have %d letters, and a scan %d", tc.filter.Key, len(got), len(want))
		}
	}

	location, delays := insist(t, func() (*Location, error) { return o.Locate(ctx, early.ID) })
	if len(location.Letters) != 2 || delays == 0 {
		t.Errorf("found %d letters of a record after %d delays, want its first and its last", len(location.Letters), delays)
	}
	spans, err := o.letterSpans(ctx, map[dlq.ID]bool{letters[11].ID: true})
	must(t, err)
	if len(spans) != 1 || spans[0].End != blockSize {
		t.Errorf("one letter is looked for in %v", spans)
	}
}

func TestCacheFollowsTheReferenceTopicAndNoticesANewOne(t *testing.T) {
	o, ctx := shortReadOperator(t), t.Context()
	write := func(from, to int64, ref *dlq.Reference) {
		var writes []dlq.Write
		for offset := from; offset < to; offset++ {
			writes = append(writes, dlq.Write{Offset: offset, Reference: ref})
		}
		_, err := o.store.Journal(orders).Write(ctx, writes)
		must(t, err)
	}
	held := &dlq.Reference{State: dlq.Held, TopicID: dlq.TopicID{1}}
	look := func() (*referenceSnapshot, error) { return o.readReferences(ctx) }

	write(0, 3*reportEvery, held)
	before, delays := insist(t, look)
	write(0, 10, nil)
	after, laterDelays := insist(t, look)
	if a, b := len(before.openIn(orders)), len(after.openIn(orders)); a != 3*reportEvery || b != a-10 || delays == 0 || laterDelays != 0 {
		t.Errorf("%d references after %d delays, and then %d after %d", a, delays, b, laterDelays)
	}

	o.Close()
	_, err := o.cluster.Admin().DeleteTopic(ctx, o.settings.Storage.ReferenceTopic)
	must(t, err, o.cluster.CreateTopics(ctx, o.settings.Storage, dlq.Sources{Partitions: 2}), o.openStore(ctx))
	write(10_000, 10_000+4*reportEvery, held) // longer than the old one, so that only its ID tells
	if fresh, _ := insist(t, look); len(fresh.openIn(orders)) != 4*reportEvery {
		t.Errorf("a new topic has %d references", len(fresh.openIn(orders)))
	}
}
