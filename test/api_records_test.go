package test

import (
	"encoding/base64"
	"net/http"
	"slices"
	"testing"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func itemIDs(items []apiItem) (ids []string) {
	for _, item := range items {
		ids = append(ids, item.ID)
	}
	return ids
}

func TestAPIPagesHoldEachRecordOnceAndAgreeWithTheCommandLine(t *testing.T) {
	s := withAdmin(t, append(noRetries, scenario.Partitions(3))...)
	s.Sidecar.Start()
	api := newClient(t, s)
	rejectOnce(s.Connector, http.StatusUnprocessableEntity, scenario.Names("old-%d", 40)...)
	expect(t, "dead letters so far", len(api.all("dead-letters?limit=200")), 40)
	rejectOnce(s.Connector, http.StatusBadRequest, scenario.Names("new-%d", 5)...)
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.Target.AnswerKey("bob", http.StatusInternalServerError)
	s.Produce(append(scenario.Names("ann:%d", 9), scenario.Names("bob:%d", 2)...)...)
	s.Await("the references", func() bool {
		return len(api.all("references?state=retrying")) == 2 && len(api.all("references?state=waiting")) == 9
	})

	for query, command := range map[string][]string{
		"dead-letters?limit=7":            {"dlq", "list"},
		"dead-letters?limit=1&status=400": {"dlq", "list", "--status", "400"},
		"dead-letters?key=old-0":          {"dlq", "list", "--key", "old-0"},
		"references?limit=3":              {"refs", "list"},
		"references?limit=1&key=bob":      {"refs", "list", "--key", "bob"},
	} {
		expect(t, query, slices.Sorted(slices.Values(itemIDs(api.all(query)))), slices.Sorted(slices.Values(listedIDs(t, s.Connector, command...))))
	}
	for _, item := range call[apiPage](api, "GET ~/dead-letters?limit=5", nil).Items {
		expectMention(t, item.Key.Text, "new-")
	}
	third := api.all("references?limit=2&key=ann")[2]
	expect(t, "the third in a queue", []any{third.Behind, third.Blocks, third.Key.Text}, []any{s.ID("ann:0").String(), 6, "ann"})

	groups := api.job("POST ~/scans", object{"list": "dead_letters"}).Groups
	expect(t, "the groups", []int{groups.Count, groups.Causes[0].Count, groups.Causes[1].Count}, []int{45, 40, 5})
	expect(t, "a cause on the command line", len(listedIDs(t, s.Connector, "dlq", "list", "--cause", groups.Causes[1].Cause)), 5)
	s.Await("the overview", func() bool {
		shown := call[struct {
			All     struct{ References map[string]int } `json:"all_instances"`
			Letters struct{ Count int }                 `json:"dead_letters"`
		}](api, "GET ~", nil)
		return shown.Letters.Count == 45 && shown.All.References["waiting"] == 9
	})
}

func TestAPIRefusesARecordThatHasChangedMeanwhile(t *testing.T) {
	const binary = "\xff\x00fixed"
	s := withAdmin(t, noRetries...)
	s.Target.Answer("open", http.StatusInternalServerError)
	s.Target.Answer("dead", http.StatusUnprocessableEntity)
	s.Produce("open", "dead")
	s.ExpectReopened([]string{"open", "dead"}, binary)
	s.Sidecar.Start()
	s.AwaitReference("open", stored.Retrying)
	s.AwaitCommitPast("dead")
	s.AwaitDeadLetter("dead")
	api := newClient(t, s)
	expectRefused := func(job apiJob, why string) {
		t.Helper()
		if job.Outcome.Applied != 0 || len(job.Outcome.Refused) != 1 {
			t.Fatalf("got %+v, want a refusal", job)
		}
		expectMention(t, job.Outcome.Refused[0].Why, why)
	}

	retrying := api.all("references?limit=9")[0]
	api.apply(retrying.named("hold", "references"))
	expectRefused(api.job("POST ~/actions", retrying.named("discard", "references")), "put on hold meanwhile")

	// A change between the count and its confirmation is caught by the owner.
	held := api.all("references?state=held")[0]
	counted := api.job("POST ~/actions", held.named("discard", "references"))
	edit := held.named("edit", "references")
	edit["value"] = object{"base64": base64.StdEncoding.EncodeToString([]byte(binary))}
	api.apply(edit)
	expectRefused(api.job("POST /jobs/"+counted.ID+"/confirm", nil), "edited")
	api.expectRefusal(http.StatusConflict, "is done", "POST /jobs/"+counted.ID+"/confirm", nil)
	expectRefused(api.job("POST ~/actions", edit), "edited")
	type record struct {
		Standing string
		Payload  struct{ Value struct{ Base64 []byte } }
	}
	shown := call[record](api, "GET ~/records/"+held.ID, nil)
	expect(t, "the edited record", []string{shown.Standing, string(shown.Payload.Value.Base64)}, []string{"held", binary})
	api.apply(api.all("references?state=held")[0].named("retry", "references"))
	awaitBody(s, binary)
	s.AwaitTombstone("open")
	expectRefused(api.job("POST ~/actions", held.named("retry", "references")), "delivered, dead-lettered or discarded meanwhile")

	// Its redrive is rejected too, and the new dead letter is not the one that was seen.
	first := api.all("dead-letters?limit=9")[0]
	api.apply(first.named("redrive", "dead_letters"))
	s.Await("another dead letter", func() bool { return len(s.DeadLetters()) == 2 })
	expectRefused(api.job("POST ~/actions", first.named("discard", "dead_letters")), "redriven meanwhile by 127.0.0.1")
	s.AwaitFinished()
	expect(t, "the standing", call[record](api, "GET ~/records/"+first.ID, nil).Standing, "dead_lettered")
	expect(t, "with the resolved", len(api.all("dead-letters?resolved=true")), 2)
}

func TestAPIJobsAreBoundedAndCanBeCancelled(t *testing.T) {
	s := withAdmin(t)
	s.Sidecar.Start()
	names := scenario.Names("order-%d", 200)
	rejectOnce(s.Connector, http.StatusUnprocessableEntity, names...)
	s.ExpectReopened(names)
	api := newClient(t, s)
	everything := object{"action": "redrive", "list": "dead_letters", "all": true}

	oldest := api.job("POST ~/actions", everything)
	var jobs []apiJob
	for range 4 {
		jobs = append(jobs, api.job("POST ~/actions", everything))
	}
	api.expectRefusal(http.StatusConflict, "newer actions took its place", "POST /jobs/"+oldest.ID+"/confirm", nil)
	expect(t, "records accepted before any confirmation", s.Target.Counts().Accepted, 0)
	for _, job := range jobs {
		call[apiJob](api, "POST /jobs/"+job.ID+"/confirm", object{"rate": 1})
	}
	api.expectRefusal(http.StatusTooManyRequests, "cancel one", "POST ~/actions", everything)
	expect(t, "a scan meanwhile", api.job("POST ~/scans", object{"list": "references"}).State, "done")
	s.Await("progress", func() bool { return call[apiJob](api, "GET /jobs/"+jobs[0].ID, nil).Progress.Done > 0 })
	for _, job := range jobs {
		if job = api.job("POST /jobs/"+job.ID+"/cancel", nil); job.State != "cancelled" || job.Outcome.Unsent == 0 {
			t.Errorf("a cancelled job ended with %+v", job)
		}
	}
	expect(t, "jobs", len(call[struct{ Items []apiJob }](api, "GET /jobs", nil).Items), 6)

	api.apply(everything)
	s.AwaitAccepted(names...)
}
