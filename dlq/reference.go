package dlq

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
	"unique"

	"github.com/cespare/xxhash/v2"
)

// version is the "v" of everything that this release stores.
const version = 1

// Reference points to a source record that is not finished. Its key in the
// reference topic is the record's ID. The fields are ordered for size.
type Reference struct {
	TopicID    TopicID
	KeyHash    uint64 // 0 for a null key
	Generation int64  // 0 for the record as it was first read
	Place      int64  // a redrive or replay queues behind the offsets below this; otherwise 0
	// LastTryBelow is set when an earlier record of the key was exhausted. This one gets a
	// single attempt, and so do those after it that were queued then, which are below this offset.
	LastTryBelow int64
	Timestamp    Time // the record's own
	Opened       Time
	FirstFailed  Time
	Next         Time   // when a retrying reference is due
	Error        string // the start of the target's last answer, or else the cause
	Copy         *Copy  // where the payload is, once the source may lose it

	// foreign holds what this release does not understand, so that a rewrite keeps it:
	// the unknown members of the object, or the whole value if State is Unreadable.
	foreign *string

	LeaderEpoch int32
	Attempts    int32 // those that count towards max_attempts
	Failures    int32 // those that lengthen the backoff, counted or not
	Status      int16
	State       State
	Reason      Reason // set once the record will not be tried again
	Null        bool   // the value is null
}

// Refer returns a waiting reference to r.
func Refer(r *Record) Reference {
	return Reference{
		TopicID: r.TopicID, KeyHash: HashKey(r.Key), Timestamp: r.Timestamp,
		LeaderEpoch: r.LeaderEpoch, Null: r.Value == nil,
	}
}

// HashKey identifies a record's key without revealing it. Only a null key gives 0.
// Two keys with one hash wait for each other, which is slower but never wrong.
func HashKey(key []byte) uint64 {
	if key == nil {
		return 0
	}
	return max(xxhash.Sum64(key), 1)
}

// maxError keeps a reference under 1 KiB even if JSON doubles every byte of its error.
const maxError = 200

// SetError keeps the start of text, as one printable line.
func (r *Reference) SetError(text string) {
	var line strings.Builder
	for _, c := range strings.TrimSpace(text) {
		if !unicode.IsPrint(c) {
			c = ' '
		}
		if line.Len()+utf8.RuneLen(c) > maxError {
			break
		}
		line.WriteRune(c)
	}
	r.Error = intern(line.String())
}

// intern lets the many references that fail alike share one string.
func intern(text string) string { return unique.Make(text).Value() }

// Cause describes the last failure without the target's words, so it is safe to log.
func (r *Reference) Cause() string {
	if r.Status != 0 {
		return "status " + strconv.Itoa(int(r.Status))
	}
	return r.Error
}

// referenceJSON is the stored form, with what an operator looks for first.
type referenceJSON struct {
	V            int     `json:"v"`
	State        *State  `json:"state"`
	Attempts     int32   `json:"attempts"`
	Next         Time    `json:"next,omitzero"`
	Status       int16   `json:"status,omitzero"`
	Error        string  `json:"error,omitzero"`
	Reason       Reason  `json:"reason,omitzero"`
	LastTryBelow int64   `json:"last_try_below,omitzero"`
	Failures     int32   `json:"failures,omitzero"`
	FirstFailed  Time    `json:"first_failed,omitzero"`
	Opened       Time    `json:"opened,omitzero"`
	Generation   int64   `json:"generation"`
	Place        int64   `json:"place,omitzero"`
	TopicID      TopicID `json:"topic_id"`
	LeaderEpoch  int32   `json:"leader_epoch"`
	Timestamp    int64   `json:"timestamp"` // a number, since a producer can set any at all
	KeyHash      keyHash `json:"key_hash,omitzero"`
	Null         bool    `json:"null_value,omitzero"`
	Copy         *Copy   `json:"copy,omitzero"`
}

// Encode returns the reference as one line of JSON.
func (r *Reference) Encode() []byte {
	if r.State == Unreadable {
		return []byte(*r.foreign)
	}
	line := marshal(referenceJSON{
		V: version, State: &r.State, Attempts: r.Attempts, Next: r.Next, Status: r.Status, Error: r.Error,
		Reason: r.Reason, LastTryBelow: r.LastTryBelow, Failures: r.Failures, FirstFailed: r.FirstFailed, Opened: r.Opened,
		Generation: r.Generation, Place: r.Place, TopicID: r.TopicID, LeaderEpoch: r.LeaderEpoch, Timestamp: int64(r.Timestamp),
		KeyHash: keyHash(r.KeyHash), Null: r.Null, Copy: r.Copy,
	})
	if r.foreign != nil {
		line = fmt.Appendf(line[:len(line)-1], ",%s}", *r.foreign)
	}
	return line
}

// DecodeReference reads what Encode writes. With an error it returns an
// Unreadable reference, which encodes to the same bytes again.
func DecodeReference(value []byte) (Reference, error) {
	stored, foreign, err := decodeReferenceJSON(value)
	if err != nil {
		return Reference{State: Unreadable, foreign: new(string(value))}, err
	}
	return Reference{
		State: *stored.State, Attempts: stored.Attempts, Next: stored.Next, Status: stored.Status,
		Error: intern(stored.Error), Reason: stored.Reason, LastTryBelow: stored.LastTryBelow, Failures: stored.Failures,
		FirstFailed: stored.FirstFailed, Opened: stored.Opened, Generation: stored.Generation, Place: stored.Place,
		TopicID: stored.TopicID, LeaderEpoch: stored.LeaderEpoch, Timestamp: Time(stored.Timestamp),
		KeyHash: uint64(stored.KeyHash), Null: stored.Null, Copy: stored.Copy, foreign: foreign,
	}, nil
}

func decodeReferenceJSON(value []byte) (stored referenceJSON, foreign *string, err error) {
	// Unknown fields are rare, so the first pass only asks whether there are any.
	strict := json.NewDecoder(bytes.NewReader(value))
	strict.DisallowUnknownFields()
	if strict.Decode(&stored) != nil || strict.InputOffset() != int64(len(value)) {
		if foreign, err = unknownFields(value); err == nil {
			err = json.Unmarshal(value, &stored)
		}
	}
	switch {
	case stored.V != version && stored.V != 0:
		err = fmt.Errorf("it has version %d, and this release reads version %d", stored.V, version)
	case err != nil:
		err = errors.New("it is not the JSON of a reference") // the parser's own text can quote the value
	case stored.V == 0 || stored.State == nil || stored.TopicID == TopicID{}:
		err = errors.New("it lacks v, state or topic_id")
	case stored.Attempts < 0 || stored.Failures < 0:
		err = errors.New("it has a negative count")
	}
	return stored, foreign, err
}

// unknownFields returns the members of a JSON object that referenceJSON lacks, or nil.
func unknownFields(value []byte) (*string, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(value, &members); err != nil {
		return nil, err
	}
	for name := range members {
		for field := range reflect.TypeFor[referenceJSON]().Fields() {
			if known, _, _ := strings.Cut(field.Tag.Get("json"), ","); strings.EqualFold(name, known) {
				delete(members, name)
			}
		}
	}
	if len(members) == 0 {
		return nil, nil
	}
	object := marshal(members)
	return new(string(object[1 : len(object)-1])), nil
}

// marshal writes one line of JSON without escaping <, > and &, which error pages are full of.
func marshal[T any](value T) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // every stored type can encode every value that it can hold
	}
	return bytes.TrimSuffix(line.Bytes(), []byte("\n"))
}

// keyHash is stored in hex, because many JSON readers round a 64-bit number.
type keyHash uint64

func (h keyHash) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(h)), nil }

func (h *keyHash) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*h = keyHash(n)
	return err
}
