package dlq

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
)

// memoryLog has a record for each offset, or nil where there is a hole.
type memoryLog struct {
	records   []*Record
	recreated bool
}

// grown returns the first kept records, followed by more of one leader epoch that are stamped from a time on.
func (l memoryLog) grown(kept, more int, epoch int32, from Time) memoryLog {
	l.records = slices.Clone(l.records[:kept])
	for i := range more {
		l.records = append(l.records, &Record{
			ID: ID{Offset: int64(len(l.records))}, LeaderEpoch: epoch, Timestamp: from + Time(i), Value: fmt.Append(nil, kept, from),
		})
	}
	return l
}

func (l memoryLog) end() int64 { return int64(len(l.records)) }

func (l memoryLog) trailFrom(offset int64) Trail {
	return Trail{}.Extend(offset, l.end(), l.records[offset:])
}

func (l memoryLog) find(match func(*Record) bool) int64 {
	return int64(slices.IndexFunc(l.records, func(r *Record) bool { return r != nil && match(r) }))
}

func (l memoryLog) First(from, _ int64) (*Record, Absence, error) {
	switch {
	case from >= l.end():
		return nil, Replaced, nil
	case l.records[from] == nil:
		return nil, Skipped, nil
	}
	return l.records[from], 0, nil
}

func (l memoryLog) OffsetAt(t Time) (int64, error) {
	if offset := l.find(func(r *Record) bool { return r.Timestamp >= t }); offset >= 0 {
		return offset, nil
	}
	return l.end(), nil
}

func (l memoryLog) EpochEnd(epoch int32) (int64, error) {
	return l.find(func(r *Record) bool { return r.LeaderEpoch > epoch }), nil
}

func (l memoryLog) Bounds() (start, end int64, err error) { return 0, l.end(), nil }
func (l memoryLog) MayBeRecreated() bool                  { return l.recreated }

func TestFindCut(t *testing.T) {
	const then, later = 1000, 5000
	read := memoryLog{}.grown(0, 101, 0, then)
	compacted := read.grown(101, 0, 0, 0)
	clear(compacted.records[90:])
	for name, tc := range map[string]struct {
		trail Trail
		now   memoryLog
		want  *Cut
	}{
		"the log has grown":                    {read.trailFrom(0), read.grown(101, 9, 1, later), nil},
		"compaction has taken the last marks":  {read.trailFrom(0), compacted, nil},
		"a leader epoch shows the place":       {read.trailFrom(0), read.grown(70, 50, 1, later), &Cut{70, 70}},
		"only timestamps show it":              {read.trailFrom(0), read.grown(70, 50, 0, later), &Cut{64, 70}},
		"a later election does not move it":    {read.trailFrom(0), read.grown(70, 5, 0, later).grown(75, 45, 1, later+5), &Cut{64, 70}},
		"an earlier owner has gone further":    {read.trailFrom(0).WithReread(10), read.grown(70, 50, 1, later), &Cut{10, 70}},
		"a recreated topic has old timestamps": {read.trailFrom(80), memoryLog{recreated: true}.grown(0, 20, 0, 1), &Cut{0, 0}},
	} {
		got, err := tc.trail.FindCut(tc.now)
		if diff := cmp.Diff(tc.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestAStoredTrailFindsAnyCutAndGoesBackLittleFurther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		read := memoryLog{}.grown(0, 2+random.IntN(2000), 0, 1000)
		var trail Trail
		for from := int64(0); from < read.end(); {
			next := min(from+1+random.Int64N(300), read.end())
			trail, from = trail.Extend(from, next, read.records[from:next]), next
		}
		text, _ := trail.MarshalText()
		var stored Trail
		if err := stored.UnmarshalText(text); err != nil || stored != trail {
			t.Fatalf("%s was read back as %+v: %v", text, stored, err)
		}
		kept := random.Int64N(read.end())
		cut, _ := stored.FindCut(read.grown(int(kept), random.IntN(3000), 0, 9000))
		if lost := read.end() - kept; cut == nil || cut.Resume > kept || kept-cut.Resume > 3*lost || cut.Likely != kept {
			t.Fatalf("%d of %d records were kept, and the cut is %+v", kept, read.end(), cut)
		}
	}
}

func TestAMarkerOrAnAbortedRecordIsNoHole(t *testing.T) {
	b := newFetchBench(t, config.Kafka{}, 1)
	aborting := b.producer(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.TransactionalID("aborting"))
	b.must(aborting.BeginTransaction())
	b.must(aborting.ProduceSync(t.Context(), &kgo.Record{Value: []byte("aborted")}).FirstErr())
	b.must(aborting.EndTransaction(t.Context(), kgo.TryAbort))
	b.produce(0, "kept")
	log := b.cluster.Log(t.Context(), b.source, b.topicID)
	for offset, want := range []Absence{Replaced, Replaced, 0} {
		if _, got, err := log.First(int64(offset), int64(offset)+1); got != want || err != nil {
			t.Errorf("offset %d gave %v, %v; want %v", offset, got, err, want)
		}
	}
}
