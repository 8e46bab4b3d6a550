package delivery

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestDeadLetterMatchesItsSourceByteForByte(t *testing.T) {
	t.Parallel()
	for name, statuses := range map[string][]int{"at once": {422}, "after a retry": {500, 422}} {
		t.Run(name, func(t *testing.T) {
			s := scenario.Start(t, scenario.Partitions(2))
			s.Target.AnswerAll(statuses...)
			began := time.Now().Truncate(time.Millisecond)
			source := &kgo.Record{
				Partition: 1, Key: scenario.EveryByte(), Value: scenario.EveryByte(), Timestamp: began.Add(-time.Hour),
				Headers: []kgo.RecordHeader{scenario.Header("twice", "1"), {Key: "binary", Value: scenario.EveryByte()}, {Key: "null"}, scenario.Header("empty", ""), scenario.Header("twice", "2")},
			}
			s.ProduceRecords(source)

			letter := s.AwaitDeadLetter(string(source.Value))
			expect.Equal(t, "key", letter.Raw.Key, source.Key)
			expect.Equal(t, "value", letter.Raw.Value, source.Value)
			var original []kgo.RecordHeader
			for _, h := range letter.Raw.Headers {
				if !strings.HasPrefix(h.Key, "reseek.") && !strings.HasPrefix(h.Key, "__connect.errors.") {
					original = append(original, h)
				}
			}
			expect.Equal(t, "headers", original, source.Headers)
			if letter.Raw.Timestamp.Before(began) {
				t.Errorf("the dead letter is stamped %s, not with the current time", letter.Raw.Timestamp)
			}

			for name, want := range map[string]string{
				"reseek.id":                       s.Topic + "/1/0",
				"reseek.reason":                   "rejected",
				"reseek.attempts":                 strconv.Itoa(len(statuses)),
				"reseek.status":                   "422",
				"reseek.timestamp":                strconv.FormatInt(source.Timestamp.UnixMilli(), 10),
				"__connect.errors.topic":          s.Topic,
				"__connect.errors.partition":      "1",
				"__connect.errors.offset":         "0",
				"__connect.errors.connector.name": s.Name,
				"__connect.errors.stage":          "TASK_PUT",
			} {
				expect.Equal(t, name, letter.Header(name), want)
			}
			for _, name := range []string{"task.id", "class.name", "exception.class.name", "exception.message"} {
				if letter.Header("__connect.errors."+name) == "" {
					t.Errorf("the dead letter lacks __connect.errors.%s", name)
				}
			}
		})
	}
}

func TestDeadLetterTellsNullFromEmpty(t *testing.T) {
	s := scenario.Start(t)
	s.Target.AnswerAll(http.StatusBadRequest)
	s.ProduceRecords(&kgo.Record{Key: []byte{}}, &kgo.Record{Value: []byte{}})

	nullValue, nullKey := s.AwaitDeadLetter(":null").Raw, s.AwaitDeadLetter("").Raw
	expect.Equal(t, "empty key and null value", [][]byte{nullValue.Key, nullValue.Value}, [][]byte{{}, nil})
	expect.Equal(t, "null key and empty value", [][]byte{nullKey.Key, nullKey.Value}, [][]byte{nil, {}})
}

func TestRefusedDeadLetterLeavesItsReferenceHeld(t *testing.T) {
	s := scenario.New(t)
	s.CreateTopic(s.DeadLetterTopic(), 1, map[string]string{"retention.ms": "-1", "max.message.bytes": "5000", "compression.type": "uncompressed"})
	var large strings.Builder
	for i := range 20_000 {
		large.WriteString(strconv.Itoa(i * i))
	}
	s.Target.AnswerAll(http.StatusBadRequest)
	s.Produce("small-1", "large:"+large.String(), "small-2")
	s.Sidecar.Start()

	s.AwaitReference("large:"+large.String(), stored.Held)
	s.AwaitDeadLetter("small-1")
	s.AwaitDeadLetter("small-2")
	s.AwaitCommitPast("small-2")
}

func TestFailureActions(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]outcome{
		"on_rejected":  {stored.Rejected, 1, http.StatusUnprocessableEntity},
		"on_exhausted": {stored.Exhausted, 2, http.StatusInternalServerError},
	} {
		fail := func(t *testing.T, action string) *scenario.Scenario {
			s := scenario.Start(t, scenario.Set("retry."+setting, action), scenario.Set("retry.max_attempts", "2"))
			s.Target.Answer("ann:1", want.Status)
			s.Produce("ann:1", "ann:2")
			return s
		}

		t.Run(setting+" dead_letter", func(t *testing.T) {
			s := fail(t, "dead_letter")
			expect.Equal(t, "dead letter", outcomeOf(s.AwaitDeadLetter("ann:1")), want)
			s.AwaitAccepted("ann:2")
			s.AwaitFinished()
			expect.Equal(t, "requests", len(s.Requests("ann:1")), want.Attempts)
		})

		t.Run(setting+" discard", func(t *testing.T) {
			s := fail(t, "discard")
			s.ExpectDropped("ann:1")
			s.Sidecar.AwaitLog("record discarded", "id", s.ID("ann:1").String())
			s.AwaitAccepted("ann:2")
			s.AwaitFinished()
			expect.Equal(t, "requests", len(s.Requests("ann:1")), want.Attempts)
			s.RequireNoDeadLetters()
		})

		t.Run(setting+" hold", func(t *testing.T) {
			s := fail(t, "hold")
			ref := s.AwaitReference("ann:1", stored.Held)
			expect.Equal(t, "attempts and status", []int{ref.Attempts, ref.Status}, []int{want.Attempts, want.Status})
			s.Sidecar.AwaitLog("record held", "id", ref.ID.String())

			s.Sidecar.Stop()
			s.Sidecar.Start()
			s.LetOthersPass("bob")
			s.AwaitReference("ann:1", stored.Held)
			s.AwaitReference("ann:2", stored.Waiting)
			expect.Equal(t, "requests for the key", []int{len(s.Requests("ann:1")), len(s.Requests("ann:2"))}, []int{want.Attempts, 0})
			s.RequireNoDeadLetters()
		})
	}
}

func TestRecordsBehindAnExhaustedOneGetOneTryUntilOneSucceeds(t *testing.T) {
	s := scenario.New(t, scenario.Set("retry.max_attempts", "3"), scenario.Set("retry.backoff", "200ms"))
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.Target.Answer("ann:4", http.StatusOK)
	names := []string{"ann:1", "ann:2", "ann:3", "ann:4", "ann:5"}
	s.Produce(names...)
	s.Sidecar.Start()
	s.AwaitFinished()

	var tries []int
	for _, name := range names {
		tries = append(tries, len(s.Requests(name)))
	}
	expect.Equal(t, "tries", tries, []int{3, 1, 1, 1, 3})
	expect.Equal(t, "dead letters", len(s.DeadLetters()), 4)
}
