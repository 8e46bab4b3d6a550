package delivery

import (
	"bytes"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

const longAgo = `"2020-01-01T00:00:00Z"`

func TestReferenceIsOneSmallLineWithoutThePayload(t *testing.T) {
	s := scenario.Start(t, scenario.NoRetries())
	name := "private-key:private-value" + strings.Repeat(".", 10_000)
	s.Target.Script(name, target.InTurn(target.Reply{Status: http.StatusInternalServerError, Body: "the database\nis full"}))
	s.Produce(name)

	ref := s.AwaitReference(name, stored.Retrying)
	expect.Equal(t, "key", string(ref.Raw.Key), s.Topic+"/0/0")
	expect.Equal(t, "version, attempts and status", []int{ref.Version, ref.Attempts, ref.Status}, []int{1, 1, 500})
	if !strings.HasPrefix(ref.Error, "the database") || !ref.Next.After(time.Now()) {
		t.Errorf("want the start of the answer and a next attempt to come; got %s", ref)
	}
	if value := ref.Raw.Value; len(value) > 500 || bytes.ContainsAny(value, "\r\n") || bytes.Contains(value, []byte("private")) {
		t.Errorf("want one short line without the record's key or value; got %s", ref)
	}
	s.AwaitCommitPast(name)
	expect.Equal(t, "copies", len(s.Copies()), 0)
}

func TestReferencesOfOneKeySurviveCompaction(t *testing.T) {
	t.Parallel()
	for _, ordering := range []string{"key", "none"} {
		t.Run("ordering "+ordering, func(t *testing.T) {
			s := scenario.Start(t, scenario.Set("ordering", ordering))
			s.Target.AnswerKey("ann", http.StatusInternalServerError)
			s.Target.Answer("bob", http.StatusInternalServerError, http.StatusOK)
			s.Produce("ann:1", "ann:2", "bob")
			s.AwaitReferenceThat("ann:1", "has been rewritten", func(ref stored.Reference) bool { return ref.Attempts >= 3 })
			s.AwaitTombstone("bob")
			s.AwaitCommitPast("bob")
			s.Sidecar.Stop()

			var refs stored.References
			s.Compact(s.ReferenceTopic(), func(records []*kgo.Record) bool {
				refs = stored.ParseReferences(records)
				return len(refs[s.ID("ann:1")]) <= 1 && len(refs[s.ID("ann:2")]) <= 1 && len(refs[s.ID("bob")]) <= 1
			})
			expect.Equal(t, "open references", len(refs.Open()), 2)

			s.Target.AnswerKey("ann", http.StatusOK)
			s.Sidecar.Start()
			s.AwaitAccepted("ann:1", "ann:2")
			s.AwaitFinished()
			expect.Equal(t, "requests for the finished record", len(s.Requests("bob")), 2)
		})
	}
}

func TestReferenceWrittenByHandIsHonouredAndKeepsUnknownFields(t *testing.T) {
	s := scenario.Start(t, scenario.NoRetries())
	s.Target.Answer("order", http.StatusInternalServerError)
	s.Produce("order")
	ref := s.AwaitReference("order", stored.Retrying)
	s.AwaitCommitPast("order")

	s.EditReference(ref, map[string]string{"next": longAgo, "attempts": "70", "ticket": `{"id":7}`})
	ref = s.AwaitReferenceThat("order", "counts one more attempt", func(ref stored.Reference) bool { return ref.Attempts == 71 })
	expect.Equal(t, "attempts", target.Attempts(s.Requests("order")), []int{1, 71})
	if !bytes.Contains(ref.Raw.Value, []byte(`"ticket":{"id":7}`)) {
		t.Errorf("the unknown field is gone from %s", ref)
	}
	if wait := time.Until(ref.Next); wait < 10*time.Minute || wait > time.Hour {
		t.Errorf("with a max_backoff of an hour, the next attempt is in %s", wait)
	}
}

func TestUnreadableReferenceStopsOnlyItsOwnKey(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]string{"not JSON": "{oops", "unknown version": `{"v":99,"state":"retrying"}`} {
		t.Run(name, func(t *testing.T) {
			s := scenario.Start(t, scenario.NoRetries())
			s.Target.Answer("ann:1", http.StatusInternalServerError, http.StatusOK)
			s.Produce("ann:1")
			ref := s.AwaitReference("ann:1", stored.Retrying)
			s.Sidecar.Stop()

			s.OverwriteReference(ref, []byte(value))
			s.Produce("ann:2")
			s.Sidecar.Start()
			s.LetOthersPass("bob")
			s.AwaitReference("ann:2", stored.Waiting)
			left, _ := s.References().Last(ref.ID)
			expect.Equal(t, "the unreadable reference", string(left.Raw.Value), value)
			s.Await("it to be logged", func() bool { return len(s.Sidecar.Log().With("id", ref.ID.String())) > 0 })

			s.EditReference(ref, map[string]string{"next": longAgo})
			s.AwaitAccepted("ann:1", "ann:2")
		})
	}
}
