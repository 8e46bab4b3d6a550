package dlq

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

func (c Copy) key(id ID) []byte {
	return strconv.AppendInt([]byte(id.String()+"@"), c.Epoch, 10)
}

// A copy's first header describes it and its second holds the original's key.
// The original's headers follow.
const (
	copyHeader    = "reseek.copy"
	copyKeyHeader = "reseek.key"
)

type copyJSON struct {
	V    int  `json:"v"`
	Null bool `json:"null_value,omitzero"` // stored as an empty value, since a null one would delete the copy
}

func encodeCopy(r *Record, at Copy) *kgo.Record {
	record := &kgo.Record{Partition: at.Partition, Key: at.key(r.ID), Value: r.Value}
	if r.Value == nil {
		record.Value = []byte{}
	}
	record.Headers = append([]Header{
		{Key: copyHeader, Value: marshal(copyJSON{V: version, Null: r.Value == nil})},
		{Key: copyKeyHeader, Value: r.Key},
	}, r.Headers...)
	return record
}

// decodeCopy returns the record that want refers to, or nil if stored is not its copy.
func decodeCopy(stored *kgo.Record, id ID, want *Want) *Record {
	var about copyJSON
	if !bytes.Equal(stored.Key, want.Copy.key(id)) || len(stored.Headers) < 2 ||
		json.Unmarshal(stored.Headers[0].Value, &about) != nil || about.V != version {
		return nil
	}
	original := &kgo.Record{Key: stored.Headers[1].Value, Value: stored.Value, Headers: stored.Headers[2:]}
	if about.Null {
		original.Value = nil
	}
	r := copyRecord(original, want.TopicID)
	r.ID = id
	r.LeaderEpoch = want.LeaderEpoch
	r.Timestamp = want.Timestamp
	return r
}
