package console

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestARunningBulkActionIsSeenWhereverAnotherCouldStart(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Sidecar.Start()
	names := scenario.Names("order-%d", 200)
	s.RejectOnce(http.StatusUnprocessableEntity, names...)
	s.ExpectReopened(names)
	inStatus := func() bool { return strings.Contains(s.Operate(0, "status").Stdout, "a redrive by ") }

	slow := s.BeginOperation(nil, nil, "dlq", "redrive", "--all", "--rate", "1", "--yes")
	s.Await("status to show the redrive", inStatus)
	expect.Contains(t, s.Operate(0, "dlq", "discard", "--all", "--dry-run").Stderr, "Under way: a redrive by ", " of 200")
	api := adminapi.New(t, s)
	s.Await("the API to show it", func() bool {
		return len(adminapi.Call[struct {
			All struct{ Underway []object } `json:"all_instances"`
		}](api, "GET ~", nil).All.Underway) == 1
	})
	b := browser.New(t, s)
	b.Open(s.Name + "/dead-letters")
	b.Await(".records h2", "dead letters")
	b.Click("#redrive", "")
	b.Await("dialog.action", "Under way: a redrive by ")

	slow.Signal(os.Interrupt)
	slow.AwaitExit(1)
	expect.Equal(t, "shown after its end", inStatus(), false)
	s.AwaitFinished()
}
