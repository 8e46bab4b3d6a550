package operate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"reseek/dlq"
)

// Cause is a group of records that failed alike.
type Cause struct {
	ID      string `json:"cause,omitzero"` // for a filter; a group of various rare causes has none
	Count   int    `json:"count"`
	Kind    string `json:"kind"` // a reference's state or a dead letter's reason
	Status  int16  `json:"status,omitzero"`
	Error   string `json:"error,omitzero"` // with # for the words that vary within the group
	Example string `json:"example"`        // an ID

	example dlq.ID
}

// A target can say something different about every record, so the number of causes in memory is bounded.
const (
	// maxCauses is how many causes get a group with their first record. The next maxCauses
	// need two records each to get a group, the next maxCauses need four, and so on.
	maxCauses = 1000
	// maxRareCauses is how many causes without a group are counted, so that a cause has its whole count if it gets a group later.
	maxRareCauses = 250_000
)

// Causes that are too rare for groups of their own share a group with this error and this pattern.
// No real error has that pattern, because a pattern has # in place of a number.
const variousError, variousPattern = "(various)", "0"

// Causes groups failures. The zero value is ready for use.
type Causes struct {
	groups   map[causeKey]*Cause
	rare     map[uint64]int    // by the hash of a rare cause, how many of its records are in a shared group
	patterns map[string]string // by error text; a cache, since most errors repeat word for word
}

type causeKey struct {
	kind    string
	status  int16
	pattern string
}

func causeOf(kind string, ref *dlq.Reference) causeKey {
	return causeKey{kind: kind, status: ref.Status, pattern: pattern(ref.Error)}
}

func (k causeKey) hash() uint64 {
	return xxhash.Sum64String(k.kind + " " + strconv.Itoa(int(k.status)) + " " + k.pattern)
}

func (k causeKey) id() string { return fmt.Sprintf("%016x", k.hash()) }

// AddReference counts a reference. References come in no order, so a group takes its lowest ID as its example.
func (c *Causes) AddReference(r Reference) {
	group := c.add(r.State.String(), r.ID, r.Reference)
	if compareIDs(r.ID, group.example) < 0 {
		group.example, group.Example = r.ID, r.ID.String()
	}
}

// AddDeadLetter counts a dead letter.
func (c *Causes) AddDeadLetter(l DeadLetter) { c.add(l.Reference.Reason.String(), l.ID, &l.Reference) }

func (c *Causes) add(kind string, id dlq.ID, ref *dlq.Reference) *Cause {
	if c.groups == nil {
		c.groups, c.rare, c.patterns = map[causeKey]*Cause{}, map[uint64]int{}, map[string]string{}
	}
	key := causeKey{kind: kind, status: ref.Status, pattern: c.patternOf(ref.Error)}
	if group := c.groups[key]; group != nil {
		group.Count++
		if group.Error != ref.Error {
			group.Error = key.pattern
		}
		return group
	}
	group := &Cause{ID: key.id(), Count: c.rare[key.hash()] + 1, Kind: kind, Status: ref.Status, Error: ref.Error, Example: id.String(), example: id}
	sharedKey := causeKey{kind: kind, status: ref.Status, pattern: variousPattern}
	recordsNeeded := 1 << (len(c.groups) / maxCauses)
	if group.Count < recordsNeeded {
		c.countRare(key)
		if c.groups[sharedKey] == nil {
			group.ID, group.Count, group.Error = "", 0, variousError
			c.groups[sharedKey] = group
		}
		c.groups[sharedKey].Count++
		return c.groups[sharedKey]
	}
	if moved := group.Count - 1; moved > 0 {
		c.groups[sharedKey].Count -= moved
		group.Error = key.pattern
		delete(c.rare, key.hash())
	}
	c.groups[key] = group
	return group
}

func (c *Causes) patternOf(text string) string {
	found, known := c.patterns[text]
	if known {
		return found
	}
	found = pattern(text)
	if len(c.patterns) < maxCauses {
		c.patterns[text] = found
	}
	return found
}

func (c *Causes) countRare(key causeKey) {
	if len(c.rare) >= maxRareCauses {
		clear(c.rare)
	}
	c.rare[key.hash()]++
}

// Sorted returns the groups, the largest first.
func (c *Causes) Sorted() []Cause {
	causes := make([]Cause, 0, len(c.groups))
	for _, group := range c.groups {
		if group.Count > 0 {
			causes = append(causes, *group)
		}
	}
	slices.SortFunc(causes, func(a, b Cause) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Example, b.Example)) })
	return causes
}
