package operate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"reseek/dlq"
)

// Cause is a group of records that failed alike.
type Cause struct {
	ID      string `json:"cause,omitzero"` // for a filter; the group of those that found no room has none
	Count   int    `json:"count"`
	Kind    string `json:"kind"` // a reference's state or a dead letter's reason
	Status  int16  `json:"status,omitzero"`
	Error   string `json:"error,omitzero"` // with # for the words that vary within the group
	Example string `json:"example"`        // an ID

	example dlq.ID
}

// maxCauses bounds the groups, because a target can say something different about every record.
const maxCauses = 1000

// Causes groups failures. The zero value is ready for use.
type Causes struct{ groups map[causeKey]*Cause }

type causeKey struct {
	kind    string
	status  int16
	pattern string
}

func causeOf(kind string, ref *dlq.Reference) causeKey {
	return causeKey{kind: kind, status: ref.Status, pattern: shorten(pattern(ref.Error))}
}

func (k causeKey) id() string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(k.kind+" "+strconv.Itoa(int(k.status))+" "+k.pattern))
}

// AddReference counts a reference. They come in no order, so a group's example is its lowest ID.
func (c *Causes) AddReference(r Reference) {
	if group := c.add(r.State.String(), r.ID, r.Reference); compareIDs(r.ID, group.example) < 0 {
		group.example, group.Example = r.ID, r.ID.String()
	}
}

// AddLetter counts a dead letter.
func (c *Causes) AddLetter(l Letter) { c.add(l.Reference.Reason.String(), l.ID, &l.Reference) }

func (c *Causes) add(kind string, id dlq.ID, ref *dlq.Reference) *Cause {
	if c.groups == nil {
		c.groups = map[causeKey]*Cause{}
	}
	key, text := causeOf(kind, ref), ref.Error
	full := c.groups[key] == nil && len(c.groups) >= maxCauses
	if full {
		key.pattern, text = "(various)", "(various)"
	}
	group := c.groups[key]
	if group == nil {
		group = &Cause{Kind: kind, Status: ref.Status, Error: text, Example: id.String(), example: id}
		if !full {
			group.ID = key.id()
		}
		c.groups[key] = group
	}
	if group.Count++; group.Error != text {
		group.Error = key.pattern
	}
	return group
}

// pattern replaces each word that has a digit in it, since those are what name a record or a moment.
func pattern(text string) string {
	inWord := func(r rune) bool { return r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	var out strings.Builder
	for {
		digit := strings.IndexFunc(text, unicode.IsDigit)
		if digit < 0 {
			return out.String() + text
		}
		out.WriteString(strings.TrimRightFunc(text[:digit], inWord))
		out.WriteByte('#')
		text = strings.TrimLeftFunc(text[digit:], inWord)
	}
}

// shorten drops the end of a long pattern. A stored error is cut
// at a fixed length, so what it ends with moves with the words that vary.
func shorten(pattern string) string {
	const keep = 120
	if len(pattern) <= keep {
		return pattern
	}
	return strings.ToValidUTF8(pattern[:keep], "") + "…"
}

// Sorted returns the groups, the largest first.
func (c *Causes) Sorted() []Cause {
	causes := make([]Cause, 0, len(c.groups))
	for _, group := range c.groups {
		causes = append(causes, *group)
	}
	slices.SortFunc(causes, func(a, b Cause) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Example, b.Example)) })
	return causes
}
