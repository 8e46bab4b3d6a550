package api

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

// How much of a record an answer holds.
const (
	maxValue   = 1 << 20
	maxField   = 4 << 10 // a key, or a header's name or value
	maxHeaders = 200
)

// viewer turns what is stored into what is shown. Everything that comes from a record or from
// a target's answer passes through it, so that admin.payloads can hide all of that in one place.
type viewer struct{ payloads bool }

func (a *API) viewer() viewer { return viewer{payloads: !a.opts.Config.Admin.NoPayloads} }

// failure is what references and dead letters have in common.
type failure struct {
	ID          string          `json:"id"`
	Version     operate.Version `json:"version"`
	Destination string          `json:"destination,omitzero"`
	Key         *jsonBytes      `json:"key,omitzero"`
	State       string          `json:"state"`
	Reason      dlq.Reason      `json:"reason,omitzero"`
	Attempts    int32           `json:"attempts"`
	Status      int16           `json:"status,omitzero"`
	Error       string          `json:"error,omitzero"`
	Reopened    bool            `json:"reopened,omitzero"`
}

type reference struct {
	failure
	Since   dlq.Time `json:"since,omitzero"`
	Next    dlq.Time `json:"next,omitzero"`
	Behind  string   `json:"behind,omitzero"`
	Blocks  int      `json:"blocks"`
	Problem string   `json:"problem,omitzero"`
}

type deadLetter struct {
	failure
	Written    dlq.Time `json:"written"`
	LastOffset int64    `json:"last_offset,omitzero"`
	OneKey     bool     `json:"one_key,omitzero"`
	KeyHash    string   `json:"key_hash,omitzero"`
	ResolvedBy string   `json:"resolved_by,omitzero"`
	ResolvedAt dlq.Time `json:"resolved_at,omitzero"`
}

func (v viewer) failure(id dlq.ID, version operate.Version, state string, ref *dlq.Reference) failure {
	f := failure{ID: id.String(), Version: version, State: state, Reason: ref.Reason, Attempts: ref.Attempts, Status: ref.Status, Reopened: ref.Generation != 0}
	f.Destination = ref.Destination
	if v.payloads {
		f.Error = truncate(ref.Error, maxField)
	}
	return f
}

func (v viewer) reference(r operate.Reference) reference {
	shown := reference{failure: v.failure(r.ID, r.Version(), r.State.String(), r.Reference), Since: r.Since(), Next: r.Next, Blocks: r.Blocks}
	if head, behind := r.Behind(); behind {
		shown.Behind = head.String()
	}
	if r.Problem != nil {
		shown.Problem = r.Problem.Error()
	}
	return shown
}

func (v viewer) references(refs []operate.Reference) []reference {
	shown := make([]reference, len(refs))
	for i, r := range refs {
		shown[i] = v.reference(r)
	}
	return shown
}

func (v viewer) deadLetter(l operate.DeadLetter) deadLetter {
	shown := deadLetter{failure: v.failure(l.ID, l.Version(), string(l.State), &l.Reference), Written: l.Written, ResolvedBy: l.ResolvedBy, ResolvedAt: l.ResolvedAt}
	if l.LastOffset > l.ID.Offset {
		shown.LastOffset = l.LastOffset
	}
	shown.OneKey = l.RangeKeyHash() != ""
	if v.payloads {
		shown.KeyHash = l.RangeKeyHash()
	}
	if v.payloads && l.Record != nil {
		shown.Key = showKey(l.Record.Key)
	}
	return shown
}

// backlog hides the key's hash where keys are hidden, since the hash would confirm a guessed key.
func (v viewer) backlog(b operate.Backlog) operate.Backlog {
	if !v.payloads {
		b.KeyHash = ""
	}
	return b
}

func (v viewer) backlogs(all []operate.Backlog) (shown []operate.Backlog) {
	for _, b := range all {
		shown = append(shown, v.backlog(b))
	}
	return shown
}

func (v viewer) actionResult(o operate.ActionResult) *operate.ActionResult {
	o.Backlogs = slices.Clone(o.Backlogs)
	for i := range o.Backlogs {
		o.Backlogs[i].Backlog = v.backlog(o.Backlogs[i].Backlog)
	}
	return &o
}

func (v viewer) destination(d operate.Destination) operate.Destination {
	if !v.payloads {
		d.Error = ""
	}
	return d
}

// causes merges the groups that differ only in what is hidden.
func (v viewer) causes(all []operate.Cause) []operate.Cause {
	shown := []operate.Cause{}
	if v.payloads {
		return append(shown, all...)
	}
	for _, c := range all {
		if i := slices.IndexFunc(shown, func(other operate.Cause) bool { return other.Kind == c.Kind && other.Status == c.Status }); i >= 0 {
			shown[i].Count += c.Count
		} else {
			shown = append(shown, operate.Cause{Count: c.Count, Kind: c.Kind, Status: c.Status, Example: c.Example})
		}
	}
	slices.SortStableFunc(shown, func(a, b operate.Cause) int { return cmp.Compare(b.Count, a.Count) })
	return shown
}

type payload struct {
	Key         *jsonBytes `json:"key"`
	Headers     []header   `json:"headers"`
	HeaderCount int        `json:"header_count"`
	Value       *jsonBytes `json:"value"`
	Size        int        `json:"size"`

	// What a Schema Registry makes of them, where that differs.
	DecodedKey   *jsonBytes `json:"decoded_key,omitzero"`
	DecodedValue *jsonBytes `json:"decoded_value,omitzero"`
	DecodeError  string     `json:"decode_error,omitzero"`
}

type header struct {
	Name  string     `json:"name"`
	Value *jsonBytes `json:"value"`
}

func (v viewer) payload(r *dlq.Record) *payload {
	if !v.payloads {
		return nil
	}
	p := &payload{Key: showData(r.Key, maxField), Headers: []header{}, HeaderCount: len(r.Headers), Value: showData(r.Value, maxValue), Size: len(r.Value)}
	for _, h := range r.Headers[:min(len(r.Headers), maxHeaders)] {
		p.Headers = append(p.Headers, header{truncate(h.Key, maxField), showData(h.Value, maxField)})
	}
	return p
}

// jsonBytes is bytes: as text if they are UTF-8, and otherwise in base64.
type jsonBytes struct {
	Text      *string `json:"text,omitzero"`
	Base64    *string `json:"base64,omitzero"`
	Truncated bool    `json:"truncated,omitzero"`
}

func showKey(key []byte) *jsonBytes { return showData(key, operate.MaxKeyPreview) }

func showData(b []byte, most int) *jsonBytes {
	if b == nil {
		return nil
	}
	d := &jsonBytes{Truncated: len(b) > most}
	b = b[:min(len(b), most)]
	text := b
	// The cut may have split a character, whose first bytes are then dropped from the text.
	for d.Truncated && most-len(text) < utf8.UTFMax-1 && !utf8.Valid(text) {
		text = text[:len(text)-1]
	}
	if utf8.Valid(text) {
		d.Text = new(string(text))
	} else {
		d.Base64 = new(base64.StdEncoding.EncodeToString(b))
	}
	return d
}

// bytes never returns nil without an error, since nil stands for no value at all.
func (d *jsonBytes) bytes() (value []byte, err error) {
	switch {
	case d.Truncated || (d.Text == nil) == (d.Base64 == nil):
		return nil, invalid("value takes either text or base64, and must be whole")
	case d.Text != nil:
		return append([]byte{}, *d.Text...), nil
	}
	value, err = base64.StdEncoding.DecodeString(*d.Base64)
	if err != nil {
		return nil, invalid("value is not base64: %s", err)
	}
	return value, nil
}

func truncate(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
