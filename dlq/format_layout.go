package dlq

import (
	"encoding/json"
	"errors"
	"fmt"
)

// layoutJSON is the control record, in partition 0, that says the connector has run.
type layoutJSON struct {
	V          int   `json:"v"`
	Partitions int32 `json:"partitions"`
}

func decodeLayout(value []byte, topicPartitions int32) (int32, error) {
	var layout layoutJSON
	if json.Unmarshal(value, &layout) != nil || layout.V != version {
		return 0, errors.New("has a form that this release cannot read")
	}
	if layout.Partitions < 1 || layout.Partitions > topicPartitions {
		return 0, fmt.Errorf("names %d partitions, and the topic has %d", layout.Partitions, topicPartitions)
	}
	return layout.Partitions, nil
}
