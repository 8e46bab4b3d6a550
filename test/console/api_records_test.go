package console

import (
	"encoding/base64"
	"net/http"
	"slices"
	"testing"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestAPIPagesHoldEachRecordOnceAndAgreeWithTheCommandLine(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.NoRetries(), scenario.Partitions(3))
	s.Sidecar.Start()
	api := adminapi.New(t, s)
	s.RejectOnce(http.StatusUnprocessableEntity, scenario.Names("old-%d", 40)...)
	expect.Equal(t, "dead letters so far", len(api.All("dead-letters?limit=200")), 40)
	s.RejectOnce(http.StatusBadRequest, scenario.Names("new-%d", 5)...)
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.Target.AnswerKey("bob", http.StatusInternalServerError)
	s.Produce(append(scenario.Names("ann:%d", 9), scenario.Names("bob:%d", 2)...)...)
	s.Await("the references", func() bool {
		return len(api.All("references?state=retrying")) == 2 && len(api.All("references?state=waiting")) == 9
	})

	for query, command := range map[string][]string{
		"dead-letters?limit=7":            {"dlq", "list"},
		"dead-letters?limit=1&status=400": {"dlq", "list", "--status", "400"},
		"dead-letters?key=old-0":          {"dlq", "list", "--key", "old-0"},
		"references?limit=3":              {"refs", "list"},
		"references?limit=1&key=bob":      {"refs", "list", "--key", "bob"},
	} {
		expect.Equal(t, query, slices.Sorted(slices.Values(itemIDs(api.All(query)))), slices.Sorted(slices.Values(s.ListedIDs(command...))))
	}
	for _, item := range adminapi.Call[adminapi.Page](api, "GET ~/dead-letters?limit=5", nil).Items {
		expect.Contains(t, item.Key.Text, "new-")
	}
	third := api.All("references?limit=2&key=ann")[2]
	expect.Equal(t, "the third in a queue", []any{third.Behind, third.Blocks, third.Key.Text}, []any{s.ID("ann:0").String(), 6, "ann"})

	groups := api.RunJob("POST ~/scans", object{"list": "dead_letters"}).Groups
	expect.Equal(t, "the groups", []int{groups.Count, groups.Causes[0].Count, groups.Causes[1].Count}, []int{45, 40, 5})
	expect.Equal(t, "a cause on the command line", len(s.ListedIDs("dlq", "list", "--cause", groups.Causes[1].Cause)), 5)
	s.Await("the overview", func() bool {
		shown := adminapi.Call[struct {
			All     struct{ References map[string]int } `json:"all_instances"`
			Letters struct{ Count int }                 `json:"dead_letters"`
		}](api, "GET ~", nil)
		return shown.Letters.Count == 45 && shown.All.References["waiting"] == 9
	})
}

func TestAPIRefusesARecordThatHasChangedMeanwhile(t *testing.T) {
	const binary = "\xff\x00fixed"
	s := scenario.NewWithAdmin(t, scenario.NoRetries())
	s.Target.Answer("open", http.StatusInternalServerError)
	s.Target.Answer("dead", http.StatusUnprocessableEntity)
	s.Produce("open", "dead")
	s.ExpectReopened([]string{"open", "dead"}, binary)
	s.Sidecar.Start()
	s.AwaitReference("open", stored.Retrying)
	s.AwaitCommitPast("dead")
	s.AwaitDeadLetter("dead")
	api := adminapi.New(t, s)
	expectRefused := func(job adminapi.Job, why string) {
		t.Helper()
		if job.Outcome.Applied != 0 || len(job.Outcome.Refused) != 1 {
			t.Fatalf("got %+v, want a refusal", job)
		}
		expect.Contains(t, job.Outcome.Refused[0].Why, why)
	}

	retrying := api.All("references?limit=9")[0]
	api.Apply(retrying.Action("hold", "references"))
	expectRefused(api.RunJob("POST ~/actions", retrying.Action("discard", "references")), "put on hold meanwhile")

	// A change between the count and its confirmation is caught by the owner.
	held := api.All("references?state=held")[0]
	counted := api.RunJob("POST ~/actions", held.Action("discard", "references"))
	edit := held.Action("edit", "references")
	edit["value"] = object{"base64": base64.StdEncoding.EncodeToString([]byte(binary))}
	api.Apply(edit)
	expectRefused(api.RunJob("POST /jobs/"+counted.ID+"/confirm", nil), "edited")
	api.ExpectRefusal(http.StatusConflict, "is done", "POST /jobs/"+counted.ID+"/confirm", nil)
	expectRefused(api.RunJob("POST ~/actions", edit), "edited")
	type record struct {
		Standing string
		Payload  struct{ Value struct{ Base64 []byte } }
	}
	shown := adminapi.Call[record](api, "GET ~/records/"+held.ID, nil)
	expect.Equal(t, "the edited record", []string{shown.Standing, string(shown.Payload.Value.Base64)}, []string{"held", binary})
	api.Apply(api.All("references?state=held")[0].Action("retry", "references"))
	awaitBody(s, binary)
	s.AwaitTombstone("open")
	expectRefused(api.RunJob("POST ~/actions", held.Action("retry", "references")), "delivered, dead-lettered or discarded meanwhile")

	// Its redrive is rejected too, and the new dead letter is not the one that was seen.
	first := api.All("dead-letters?limit=9")[0]
	api.Apply(first.Action("redrive", "dead_letters"))
	s.Await("another dead letter", func() bool { return len(s.DeadLetters()) == 2 })
	expectRefused(api.RunJob("POST ~/actions", first.Action("discard", "dead_letters")), "redriven meanwhile by 127.0.0.1")
	s.AwaitFinished()
	expect.Equal(t, "the standing", adminapi.Call[record](api, "GET ~/records/"+first.ID, nil).Standing, "dead_lettered")
	expect.Equal(t, "with the resolved", len(api.All("dead-letters?resolved=true")), 2)
}

func TestAPIJobsAreBoundedAndCanBeCancelled(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Sidecar.Start()
	names := scenario.Names("order-%d", 200)
	s.RejectOnce(http.StatusUnprocessableEntity, names...)
	s.ExpectReopened(names)
	api := adminapi.New(t, s)
	everything := object{"action": "redrive", "list": "dead_letters", "all": true}

	oldest := api.RunJob("POST ~/actions", everything)
	var jobs []adminapi.Job
	for range 4 {
		jobs = append(jobs, api.RunJob("POST ~/actions", everything))
	}
	api.ExpectRefusal(http.StatusConflict, "newer actions took its place", "POST /jobs/"+oldest.ID+"/confirm", nil)
	expect.Equal(t, "records accepted before any confirmation", s.Target.Counts().Accepted, 0)
	for _, job := range jobs {
		adminapi.Call[adminapi.Job](api, "POST /jobs/"+job.ID+"/confirm", object{"rate": 1})
	}
	api.ExpectRefusal(http.StatusTooManyRequests, "cancel one", "POST ~/actions", everything)
	expect.Equal(t, "a scan meanwhile", api.RunJob("POST ~/scans", object{"list": "references"}).State, "done")
	s.Await("progress", func() bool { return adminapi.Call[adminapi.Job](api, "GET /jobs/"+jobs[0].ID, nil).Progress.Done > 0 })
	for _, job := range jobs {
		job = api.RunJob("POST /jobs/"+job.ID+"/cancel", nil)
		if job.State != "cancelled" || job.Outcome.Unsent == 0 {
			t.Errorf("a cancelled job ended with %+v", job)
		}
	}
	expect.Equal(t, "jobs", len(adminapi.Call[struct{ Items []adminapi.Job }](api, "GET /jobs", nil).Items), 6)

	api.Apply(everything)
	s.AwaitAccepted(names...)
}
