package dlq

import (
	"fmt"
	"slices"
	"strings"
)

// State says what a reference is waiting for.
type State uint8

// The states of a reference.
const (
	Waiting    State = iota // behind an earlier record with its key, or not yet tried
	Retrying                // has a next attempt
	Held                    // needs an operator
	Unreadable              // written by someone else in a form this release cannot read; never stored
)

var stateNames = []string{"waiting", "retrying", "held", "unreadable"}

// String returns the state's name.
func (s State) String() string { return stateNames[s] }

// MarshalText writes the state's name.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads the name of a stored state.
func (s *State) UnmarshalText(text []byte) error {
	return parseEnumName(s, stateNames[:Unreadable], text)
}

// Reason says why a record will not be tried again. The zero value is no reason.
type Reason uint8

// The reasons for a dead letter or a held reference.
const (
	Rejected  Reason = iota + 1 // the target refused it for good
	Exhausted                   // its attempts ran out
	Expired                     // it is too old to deliver
	Invalid                     // decoding or mapping failed
	Lost                        // Kafka removed the payload
)

var reasonNames = []string{"", "rejected", "exhausted", "expired", "invalid", "lost"}

// String returns the reason's name, which is empty for none.
func (r Reason) String() string { return reasonNames[r] }

// MarshalText writes the reason's name.
func (r Reason) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a reason's name.
func (r *Reason) UnmarshalText(text []byte) error { return parseEnumName(r, reasonNames, text) }

func parseEnumName[T ~uint8](into *T, names []string, text []byte) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", text, strings.TrimPrefix(strings.Join(names, ", "), ", "))
	}
	*into = T(i)
	return nil
}
