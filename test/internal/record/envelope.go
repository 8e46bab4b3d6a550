package record

import "encoding/json"

// Item is one record of a batch that is a JSON array of envelopes.
type Item struct {
	ID             ID
	Key, Value     []byte
	Attempt        int
	IdempotencyKey string
}

// ParseEnvelopes returns the items of a batch, or nil if the body is anything else. It knows JSON and text values.
func ParseEnvelopes(body []byte) []Item {
	var envelopes []struct {
		ID             string
		Key            *string
		Attempt        int
		IdempotencyKey string `json:"idempotency_key"`
		Value          json.RawMessage
		Encoding       string `json:"value_encoding"`
		Tombstone      bool
	}
	if json.Unmarshal(body, &envelopes) != nil {
		return nil
	}
	var items []Item
	for _, e := range envelopes {
		id, err := ParseID(e.ID)
		if err != nil || e.IdempotencyKey == "" {
			return nil
		}
		item := Item{ID: id, Value: e.Value, Attempt: e.Attempt, IdempotencyKey: e.IdempotencyKey}
		if e.Key != nil {
			item.Key = []byte(*e.Key)
		}
		var text string
		if e.Tombstone {
			item.Value = nil
		} else if e.Encoding == "text" && json.Unmarshal(e.Value, &text) == nil {
			item.Value = []byte(text)
		}
		items = append(items, item)
	}
	return items
}
