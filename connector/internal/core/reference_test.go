package core

import (
	"reflect"
	"testing"
	"unsafe"

	"reseek/dlq"
)

func TestAnEntryKeepsAWholeReferenceIn128Bytes(t *testing.T) {
	want := dlq.Reference{
		TopicID: dlq.TopicID{1}, KeyHash: 1, Generation: 2, Place: 3, LastTryBelow: 4, Timestamp: 5, Opened: 6, FirstFailed: 7, Next: 8,
		Error: "e", Copy: &dlq.Copy{}, Pace: &dlq.Pace{}, Foreign: new(""), LeaderEpoch: 9, Attempts: 10, Failures: 11, Status: 12,
		State: dlq.Held, Reason: dlq.Lost, Null: true, Destination: "d", DestinationBy: 13,
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		if value.IsZero() {
			t.Errorf("give %s a value here", field.Name)
		}
	}
	s := &Stream{name: "d", partition: &Partition{instance: &Instance{destinationBy: 13}}}
	if got := s.newEntry(0, &want).reference(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if size := unsafe.Sizeof(entry{}); size > 128 {
		t.Errorf("an entry takes %d bytes", size)
	}
}
