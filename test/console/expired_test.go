package console

import (
	"net/http"
	"testing"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/browser"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestConsoleNamesThatADeadLetterMayHaveExpired(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Produce("fine")
	s.Sidecar.Start()
	s.RejectOnce(http.StatusUnprocessableEntity, "bad")
	s.AwaitDeadLetter("bad")
	b := browser.New(t, s)
	b.Open(recordView(s, "fine"))
	b.Await(".lead", "Nothing more will happen to it. It was delivered")

	s.EmptyPartition(s.DeadLetterTopic())
	b.Open(recordView(s, "bad"))
	b.Await(".lead", "it may never have been delivered")
	b.Await("#standing", "its dead letter expired")
	b.CheckLayout("expired")
	adminapi.Call[object](adminapi.New(t, s), "GET ~/records/"+s.ID("bad").String(), nil)
	expect.Contains(t, s.Operate(0, "refs", "show", s.ID("bad").String()).Stdout, "perhaps never delivered")
}
