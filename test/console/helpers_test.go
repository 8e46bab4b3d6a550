package console

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

const adminToken, readToken = "hush-admin-0123456789", "hush-reader-0123456789"

// object is a request's JSON.
type object = adminapi.Object

// reject has a record dead-lettered with this answer, and accepted from then on.
func reject(s *scenario.Scenario, r *kgo.Record, status int, answer string) {
	s.Target.Script(string(r.Value), target.InTurn(target.Reply{Status: status, Body: answer}, target.Reply{}))
	s.ProduceRecords(r)
}

func awaitBody(s *scenario.Scenario, body string) (request target.Request) {
	s.Await("the target to accept "+body, func() bool {
		return slices.ContainsFunc(s.Target.Requests(), func(r target.Request) bool {
			request = r
			return r.Accepted() && string(r.Body) == body
		})
	})
	return request
}

func recordView(s *scenario.Scenario, name string) string {
	return s.Name + "/records/" + s.ID(name).String()
}

func itemIDs(items []adminapi.Item) (ids []string) {
	for _, item := range items {
		ids = append(ids, item.ID)
	}
	return ids
}
