package dlq

import (
	"context"
	"encoding/json"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Notice is a control record about the whole connector: that it is paused, or that it failed.
type Notice struct {
	V     int    `json:"v"`
	By    string `json:"by"`
	At    Time   `json:"at"`
	Error string `json:"error,omitzero"`
}

// DecodeNotice returns nil for a tombstone. A notice that cannot be read still stands, without its details.
func DecodeNotice(value []byte) *Notice {
	if value == nil {
		return nil
	}
	var n Notice
	if json.Unmarshal(value, &n) != nil {
		return &Notice{}
	}
	return &n
}

// SetPause pauses the connector or, with nil, resumes it. The notice goes to every
// partition of the reference topic, since an owner reads only its own.
func (s *Store) SetPause(ctx context.Context, n *Notice) error {
	return s.post(ctx, pauseKey, n, s.references.Partitions)
}

// SetFailure records why an instance's connector stopped or, with nil, that one has started since.
func (s *Store) SetFailure(ctx context.Context, n *Notice) error {
	return s.post(ctx, failureKey, n, 1)
}

func (s *Store) post(ctx context.Context, key string, n *Notice, partitions int32) error {
	var value []byte
	if n != nil {
		value = marshal(Notice{V: version, By: n.By, At: n.At, Error: n.Error})
	}
	records := make([]*kgo.Record, partitions)
	for i := range partitions {
		records[i] = &kgo.Record{Topic: s.references.Name, Partition: i, Key: []byte(key), Value: value}
	}
	_, err := s.referenceWriter.writeInOrder(ctx, records)
	return err
}
