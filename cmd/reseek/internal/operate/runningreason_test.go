package operate

import (
	"testing"

	"reseek/dlq"
)

func TestARunningConnectorGivesEachInstancesReasonOnce(t *testing.T) {
	for _, tc := range []struct {
		name   string
		causes []string
		want   string
	}{
		{"nothing slows it", []string{"", ""}, ""},
		{"figures differ", []string{"about 90", "about 110"}, "about 90"},
		{"one instance is slowed", []string{"", "a quota"}, "on the owners of 1 of 2 partitions, a quota"},
		{
			"reasons differ",
			[]string{"a quota", "a schema", "a quota"},
			"on the owners of 2 of 3 partitions, a quota; on the owners of 1 of 3 partitions, a schema",
		},
	} {
		e := stateInputs{running: true}
		for _, cause := range tc.causes {
			e.offsets = append(e.offsets, Offset{commit: dlq.Commit{Condition: dlq.Condition{Cause: cause}}})
		}
		if state, reason, _ := e.state(); state != Running || reason != tc.want {
			t.Errorf("%s: got %s, %q; want running, %q", tc.name, state, reason, tc.want)
		}
	}
}
