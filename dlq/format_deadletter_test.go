package dlq

import (
	"reflect"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func sampleStoredLetter(key, value []byte, headers ...Header) DeadLetter {
	record := &Record{
		ID: Partition{Topic: "orders", Number: 1}.At(51), TopicID: TopicID{7}, LeaderEpoch: 3, Timestamp: -1,
		Key: key, Value: value, Headers: headers,
	}
	ref := Refer(record)
	ref.Reason, ref.Attempts, ref.Status, ref.Error, ref.Generation = Rejected, 2, 422, "no such currency", maxToken
	return DeadLetter{ID: record.ID, LastOffset: 51, Reference: ref, Record: record}
}

func TestDeadLetterIsReadAsItWasWritten(t *testing.T) {
	plain := sampleStoredLetter([]byte("ann"), []byte{0, 0xff}, Header{Key: "trace"}, Header{Key: "trace", Value: []byte{}})
	omitted := sampleStoredLetter(nil, []byte("x"))
	omitted.Record = nil
	lost := omitted
	lost.LastOffset, lost.Reference.Reason, lost.Reference.Status, lost.Reference.Error = 90, Lost, 0, ""

	for name, want := range map[string]DeadLetter{
		"plain":                    plain,
		"null key and value":       sampleStoredLetter(nil, nil),
		"empty key and value":      sampleStoredLetter([]byte{}, []byte{}),
		"payload omitted":          omitted,
		"lost range":               lost,
		"of another's dead letter": sampleStoredLetter(nil, nil, lost.encode("upstream").Headers...),
	} {
		t.Run(name, func(t *testing.T) {
			var got DeadLetter
			if !got.decode(want.encode("orders")) || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v with %+v\nwant %+v with %+v", got, got.Record, want, want.Record)
			}
		})
	}
}

func TestOtherRecordsAreNotTakenForDeadLetters(t *testing.T) {
	letter := sampleStoredLetter(nil, nil)
	for _, tc := range []struct{ header, value string }{
		{"reseek.original_headers", "-1"},
		{"reseek.original_headers", "99"},
		{"reseek.original_headers", "12"}, // which leaves out the ID
		{"reseek.id", "orders/1"},
		{"reseek.reason", ""},
		{"reseek.reason", "bored"},
		{"reseek.status", "70000"},
		{"reseek.generation", "x"},
		{"reseek.topic_id", "short"},
	} {
		r := letter.encode("orders")
		r.Headers[slices.IndexFunc(r.Headers, func(h Header) bool { return h.Key == tc.header })].Value = []byte(tc.value)
		if new(DeadLetter).decode(r) {
			t.Errorf("a record with %s=%q was accepted", tc.header, tc.value)
		}
	}
	if new(DeadLetter).decode(&kgo.Record{Value: []byte("x")}) {
		t.Error("a record without headers was accepted")
	}
}
