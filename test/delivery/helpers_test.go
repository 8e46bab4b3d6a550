package delivery

import (
	"encoding/json"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// outcome is what a dead letter says of how its record ended.
type outcome struct {
	Reason           stored.Reason
	Attempts, Status int
}

func outcomeOf(d stored.DeadLetter) outcome { return outcome{d.Reason, d.Attempts, d.Status} }

// edited returns a reference's value with some fields set to the given JSON.
func edited(s *scenario.Scenario, ref stored.Reference, changes map[string]string) []byte {
	var fields map[string]json.RawMessage
	s.Must(json.Unmarshal(ref.Raw.Value, &fields))
	for name, value := range changes {
		fields[name] = json.RawMessage(value)
	}
	value, err := json.Marshal(fields)
	s.Must(err)
	return value
}
