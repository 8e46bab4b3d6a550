package operate

import (
	"net/http"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestRedriveWarnsOfNewerRecordsAndCanSkipThose(t *testing.T) {
	s := scenario.New(t, scenario.Set("concurrency", "1")) // so that the dead letters are in the order of their records
	s.Sidecar.Start()
	s.RejectOnce(http.StatusUnprocessableEntity, "ann:old", "bob:1", "bob:2", "cat:old")
	s.Produce("ann:new", "cat:new")
	s.RejectOnce(http.StatusBadRequest, "cat:newest")
	s.ExpectReopened([]string{"bob:1", "bob:2", "cat:newest"})

	warned := s.Operate(0, "dlq", "redrive", "--all", "--dry-run").Stderr
	for _, want := range []string{"Warning for 2 of 5 (" + s.ID("ann:old").String() + " and others): a newer record", "--skip-overtaken"} {
		if !strings.Contains(warned, want) {
			t.Errorf("the warning lacks %q:\n%s", want, warned)
		}
	}
	// The newer record of its key is a dead letter too, though not one that is picked.
	if got := s.Operate(0, "dlq", "redrive", s.ID("bob:1").String(), "--dry-run").Stderr; strings.Contains(got, "Warning") {
		t.Errorf("got %s", got)
	}

	s.Operate(0, "dlq", "redrive", "--all", "--skip-overtaken", "--yes")
	s.AwaitAccepted("bob:1", "bob:2", "cat:newest")
	s.AwaitFinished()
	expect.Equal(t, "the list", s.ListedIDs("dlq", "list"), s.IDs("ann:old", "cat:old"))

	s.EmptyPartition(s.Topic)
	if got := s.Operate(0, "dlq", "redrive", "--all", "--dry-run").Stderr; !strings.Contains(got, "no longer all in the source") {
		t.Errorf("with the source gone, got %s", got)
	}
}
