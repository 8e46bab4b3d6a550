package dlq

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
)

type commitJSON struct {
	V                int         `json:"v"`
	TopicID          TopicID     `json:"topic_id"`
	ReferenceTopicID TopicID     `json:"reference_topic_id"`
	SetBy            string      `json:"set_by,omitzero"`
	Backlogs         bool        `json:"backlogs,omitzero"`
	Delivered        Time        `json:"delivered,omitzero"`
	Reported         Time        `json:"reported,omitzero"`
	Trail            Trail       `json:"trail,omitzero"`
	ContentKeys      ContentKeys `json:"content_keys,omitzero"`
	Condition
}

// Metadata returns the text that is committed with the offset.
func (c Commit) Metadata() string {
	stored := commitJSON{
		V: version, TopicID: c.TopicID, ReferenceTopicID: c.ReferenceTopicID, Condition: c.Condition, SetBy: c.SetBy,
		Delivered: c.Delivered, Reported: c.Reported, Trail: c.Trail, ContentKeys: c.ContentKeys,
	}
	if c.Backlogs {
		stored.V = backlogVersion
		stored.Backlogs = true
		stored.ReferenceTopicID = inverted(c.ReferenceTopicID)
	}
	return string(marshal(stored))
}

// inverted flips every bit of an ID. A release from before backlogs would let newer records overtake a backlog. The only
// commit that makes such a release stop is one that names a reference topic which it does not know.
func inverted(id TopicID) TopicID {
	for i := range id {
		id[i] = ^id[i]
	}
	return id
}

func decodeCommit(offset int64, leaderEpoch int32, metadata string) Commit {
	var stored commitJSON
	if json.Unmarshal([]byte(metadata), &stored) != nil {
		stored = commitJSON{}
	}
	if stored.Backlogs {
		stored.ReferenceTopicID = inverted(stored.ReferenceTopicID)
	}
	return Commit{
		Offset: offset, LeaderEpoch: leaderEpoch, Backlogs: stored.Backlogs, Delivered: stored.Delivered, Reported: stored.Reported,
		TopicID: stored.TopicID, ReferenceTopicID: stored.ReferenceTopicID, Condition: stored.Condition, SetBy: stored.SetBy,
		Trail: stored.Trail, ContentKeys: stored.ContentKeys,
	}
}

// MarshalText writes the trail as it is stored in a commit.
func (t Trail) MarshalText() ([]byte, error) {
	var raw []byte
	for _, number := range [...]int64{int64(t.timestamp), t.next, t.reread} {
		raw = binary.AppendVarint(raw, number)
	}
	var previous int64
	for i := range t.len() {
		m := t.sample(i)
		raw = binary.BigEndian.AppendUint32(binary.AppendUvarint(raw, uint64(m.offset-previous)), m.fingerprint)
		previous = m.offset
	}
	return base64.RawURLEncoding.AppendEncode(nil, raw), nil
}

var errNotATrail = errors.New("it is not a trail")

// UnmarshalText reads what MarshalText writes.
func (t *Trail) UnmarshalText(text []byte) error {
	raw, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil {
		return errNotATrail
	}
	var header [3]int64
	for i := range header {
		value, size := binary.Varint(raw)
		if size <= 0 {
			return errNotATrail
		}
		header[i] = value
		raw = raw[size:]
	}
	var samples []byte
	for offset := int64(0); len(raw) > 0; {
		distance, size := binary.Uvarint(raw)
		offset += int64(distance)
		if size <= 0 || len(raw) < size+4 || int64(distance) < 0 || offset < 0 {
			return errNotATrail
		}
		samples = sample{offset: offset, fingerprint: binary.BigEndian.Uint32(raw[size:])}.appendTo(samples)
		raw = raw[size+4:]
	}
	*t = Trail{samples: string(samples), next: header[1], timestamp: Time(header[0]), reread: header[2]}
	return nil
}
