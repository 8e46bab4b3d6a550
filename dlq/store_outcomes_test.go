package dlq

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
)

// Each line is as a release stored it, so none is ever edited or removed.
func TestStoredOutcomesAreReadAndWrittenAlike(t *testing.T) {
	const rest = `"at":"2026-03-01T10:00:03.2Z",`
	const topic = `"topic_id":"CKKAMt6BIySxRhciIvlwCw"`
	for _, line := range []string{
		`{"v":1,"id":"orders/1/51","outcome":"delivered","attempts":3,"status":201,` + rest + `"response":"{\"id\":\"<é>\"}\n","generation":7,` + topic + `,"edited":true}`,
		`{"v":1,"id":"orders/1/51","outcome":"dead_letter","attempts":0,"status":0,` + rest + `"generation":0,` + topic +
			`,"destination":"a\"b","reason":"lost","last_offset":51,"key_hash":"017b917547e7df52"}`,
	} {
		o, err := DecodeOutcome(nil, []byte(line))
		if diff := cmp.Diff(line, string(o.Encode())); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func newOutcomeBench(t *testing.T) *bench {
	b := newBench(t)
	b.settings.Outcomes.Enabled = true
	_, err := b.cluster.CreateOwnTopics(t.Context(), b.settings, Sources{Partitions: 1})
	b.must(err)
	b.must(b.OpenOutcomes(t.Context()))
	return b
}

func (b *bench) outcome(offset int64, key string) *Outcome {
	return &Outcome{ID: b.source.At(offset), TopicID: b.topicID, Kind: OutcomeDelivered, Key: []byte(key), KeyHash: HashKey([]byte(key))}
}

func (b *bench) writeOutcomes(outcomes ...*Outcome) {
	_, err := b.WriteOutcomes(b.Context(), outcomes)
	b.must(err)
}

func TestAnOutcomeIsFoundFarFromTheEnd(t *testing.T) {
	b := newOutcomeBench(t)
	var outcomes []*Outcome
	for offset := range int64(3 * recordsPerPlace) {
		outcomes = append(outcomes, b.outcome(offset, "k"))
	}
	for chunk := range slices.Chunk(outcomes, 500) { // the order in which concurrent requests might end
		slices.Reverse(chunk)
	}
	b.writeOutcomes(outcomes...)
	for _, offset := range []int64{0, recordsPerPlace + 1234} {
		found, err := b.FindOutcomes(t.Context(), b.source.At(offset))
		if err != nil || len(found) != 1 || found[0].ID.Offset != offset {
			t.Errorf("offset %d: found %+v, %v", offset, found, err)
		}
	}
}

func TestASearchByKeyGoesOnWhereItStopped(t *testing.T) {
	b := newOutcomeBench(t)
	for offset := range int64(5) {
		ann := b.outcome(2*offset, "ann")
		if offset == 2 {
			ann.Key = nil
		}
		b.writeOutcomes(ann, b.outcome(2*offset+1, "bob"))
	}
	var (
		found []int64
		until time.Time
	)
	for range 5 {
		search, err := b.SearchOutcomes(t.Context(), []byte("ann"), until, 2)
		b.must(err)
		for _, o := range search.Outcomes {
			found = append(found, o.ID.Offset)
		}
		if search.Since == 0 {
			break
		}
		until = search.Since.Std()
	}
	if want := []int64{8, 6, 4, 2, 0}; !slices.Equal(found, want) {
		t.Errorf("found %v, want %v", found, want)
	}
}

func TestAnOutcomeThatIsTooLargeIsShortened(t *testing.T) {
	b := newOutcomeBench(t)
	_, err := b.cluster.admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("1000")}}, b.outcomes.Name)
	b.must(err)
	var noise strings.Builder // which compression cannot shorten enough
	for i := range 300 {
		fmt.Fprintf(&noise, "%x", HashKey(fmt.Append(nil, i)))
	}
	outcomes := []*Outcome{b.outcome(0, "ann"), b.outcome(1, noise.String()), b.outcome(2, "bob")}
	outcomes[0].Response, outcomes[2].Response = noise.String(), "ok"
	b.writeOutcomes(outcomes...)
	for offset, want := range []string{"ann:", ":", "bob:ok"} {
		found, err := b.FindOutcomes(t.Context(), b.source.At(int64(offset)))
		if err != nil || len(found) != 1 || string(found[0].Key)+":"+found[0].Response != want {
			t.Errorf("offset %d: found %+v, %v; want %s", offset, found, err, want)
		}
	}
}
