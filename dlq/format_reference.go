package dlq

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	fastjson "github.com/segmentio/encoding/json"
)

// referenceJSON is the stored form, with what an operator looks for first.
type referenceJSON struct {
	V             int     `json:"v"`
	State         *State  `json:"state"`
	Destination   string  `json:"destination,omitzero"`
	Attempts      int32   `json:"attempts"`
	Next          Time    `json:"next,omitzero"`
	Status        int16   `json:"status,omitzero"`
	Error         string  `json:"error,omitzero"`
	Reason        Reason  `json:"reason,omitzero"`
	LastTryBelow  int64   `json:"last_try_below,omitzero"`
	Failures      int32   `json:"failures,omitzero"`
	FirstFailed   Time    `json:"first_failed,omitzero"`
	Opened        Time    `json:"opened,omitzero"`
	Generation    int64   `json:"generation"`
	Place         int64   `json:"place,omitzero"`
	TopicID       TopicID `json:"topic_id"`
	LeaderEpoch   int32   `json:"leader_epoch"`
	Timestamp     int64   `json:"timestamp"` // a number, since a producer can set any at all
	KeyHash       keyHash `json:"key_hash,omitzero"`
	DestinationBy uint32  `json:"destination_by,omitzero"`
	Null          bool    `json:"null_value,omitzero"`
	Copy          *Copy   `json:"copy,omitzero"`
	Pace          *Pace   `json:"pace,omitzero"`
}

// Encode returns the reference as one line of JSON.
func (r *Reference) Encode() []byte {
	if r.State == Unreadable {
		return []byte(*r.Foreign)
	}
	line := r.knownMembers()
	if r.Foreign != nil {
		line = append(line, ',')
		line = append(line, *r.Foreign...)
	}
	return line.end()
}

// knownMembers writes what encoding/json would make of referenceJSON, as a fuzz test checks.
func (r *Reference) knownMembers() jsonLine {
	line := beginLine(320).
		text("state", r.State.String()).
		optionalText("destination", r.Destination).
		number("attempts", int64(r.Attempts)).
		optionalTime("next", r.Next).
		optionalNumber("status", int64(r.Status)).
		optionalText("error", r.Error).
		optionalText("reason", r.Reason.String()).
		optionalNumber("last_try_below", r.LastTryBelow).
		optionalNumber("failures", int64(r.Failures)).
		optionalTime("first_failed", r.FirstFailed).
		optionalTime("opened", r.Opened).
		number("generation", r.Generation).
		optionalNumber("place", r.Place).
		topicID("topic_id", r.TopicID).
		number("leader_epoch", int64(r.LeaderEpoch)).
		number("timestamp", int64(r.Timestamp)).
		optionalKeyHash("key_hash", r.KeyHash).
		optionalNumber("destination_by", int64(r.DestinationBy)).
		optionalFlag("null_value", r.Null)
	if r.Copy != nil {
		line = line.raw("copy", marshal(r.Copy))
	}
	if r.Pace != nil {
		line = line.raw("pace", marshal(r.Pace))
	}
	return line
}

// DecodeReference reads what Encode writes, and what another release or a person wrote. With an
// error it returns an Unreadable reference, which encodes to the same bytes again.
func DecodeReference(value []byte) (Reference, error) {
	var stored referenceJSON
	foreign, err := stored.parse(value)
	if err := stored.validate(err); err != nil {
		return Reference{State: Unreadable, Foreign: new(string(value))}, err
	}
	return Reference{
		State: *stored.State, Attempts: stored.Attempts, Next: stored.Next, Status: stored.Status,
		Error: intern(stored.Error), Reason: stored.Reason, LastTryBelow: stored.LastTryBelow, Failures: stored.Failures,
		FirstFailed: stored.FirstFailed, Opened: stored.Opened, Generation: stored.Generation, Place: stored.Place,
		TopicID: stored.TopicID, LeaderEpoch: stored.LeaderEpoch, Timestamp: Time(stored.Timestamp),
		KeyHash: uint64(stored.KeyHash), Null: stored.Null, Copy: stored.Copy, Pace: stored.Pace, Foreign: foreign,
		Destination: intern(stored.Destination), DestinationBy: stored.DestinationBy,
	}, nil
}

// parse fills in stored, and returns the members of value that this release does not know.
func (stored *referenceJSON) parse(value []byte) (unknown *string, err error) {
	if stored.parseUsual(value) {
		return nil, nil
	}
	*stored = referenceJSON{}
	unknown, err = unknownMembers(value)
	if err != nil {
		_ = json.NewDecoder(bytes.NewReader(value)).Decode(stored) // for its version, which may explain the error
		return nil, err
	}
	return unknown, json.Unmarshal(value, stored)
}

// parseUsual reports whether value is valid and has no unknown member. A takeover reads every open reference, so this
// uses a parser that is several times faster than encoding/json. The strings in stored share value's memory.
func (stored *referenceJSON) parseUsual(value []byte) bool {
	if !isSafeForFastParser(value) {
		return false
	}
	rest, err := fastjson.Parse(value, stored,
		fastjson.DisallowUnknownFields|fastjson.DontMatchCaseInsensitiveStructFields|fastjson.DontCopyString)
	return err == nil && len(rest) == 0
}

// isSafeForFastParser avoids two faults of that parser: it recurses without a limit, and it lets some numbers of 20 digits overflow.
func isSafeForFastParser(value []byte) bool {
	const maxBytes, maxDigits = 4 << 10, 19
	digits := 0
	for _, c := range value {
		digits++
		if c < '0' || c > '9' {
			digits = 0
		}
		if digits > maxDigits {
			return false
		}
	}
	return len(value) <= maxBytes
}

// validate says what is wrong with a reference that was parsed with the given error, or returns nil.
func (stored *referenceJSON) validate(parseErr error) error {
	switch {
	case stored.V != version && stored.V != 0:
		return fmt.Errorf("it has version %d, and this release reads version %d", stored.V, version)
	case parseErr != nil:
		return errors.New("it is not the JSON of a reference") // the parser's own text can quote the value
	case stored.V == 0 || stored.State == nil || stored.TopicID == TopicID{}:
		return errors.New("it lacks v, state or topic_id")
	case stored.Attempts < 0 || stored.Failures < 0:
		return errors.New("it has a negative count")
	}
	return nil
}

// unknownMembers returns the members of a JSON object that referenceJSON lacks, or nil.
func unknownMembers(value []byte) (*string, error) {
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
