package dlq

import (
	"context"
	"encoding/json"
	"time"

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

// SetPaused pauses or resumes the connector. The notice goes to every
// partition of the reference topic, since an owner reads only its own.
func (s *Store) SetPaused(ctx context.Context, paused bool, by string) error {
	return s.post(ctx, pauseKey, paused, Notice{By: by}, s.references.Partitions)
}

// SetFailure records why an instance's connector stopped or, with nil, that one has started since.
func (s *Store) SetFailure(ctx context.Context, failure error, by string) error {
	n := Notice{By: by}
	if failure != nil {
		n.Error = failure.Error()
	}
	return s.post(ctx, failureKey, failure != nil, n, 1)
}

// post writes a notice, or its tombstone unless it stands.
func (s *Store) post(ctx context.Context, key string, stands bool, n Notice, partitions int32) error {
	var value []byte
	if stands {
		n.V = version
		n.At = TimeOf(time.Now())
		value = marshal(n)
	}
	records := make([]kgo.Record, partitions)
	for i := range partitions {
		records[i] = kgo.Record{
			Topic: s.references.Name, Partition: i, Key: []byte(key), Value: value,
			Headers: []Header{{Key: byHeader, Value: []byte(n.By)}},
		}
	}
	_, err := s.referenceWriter.WriteInOrder(ctx, records)
	return err
}
