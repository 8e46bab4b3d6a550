package requests

import (
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestMappingFiltersReshapesAndDeadLettersOnlyTheBadRecord(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.Set("retry.backoff", "50ms"),
		scenario.Set("mapping.filter", `.paid`), scenario.Set("mapping.value", `'{id, next: (.id + 1), by: $key}'`))
	s.Sidecar.Start()
	const (
		paid   = `{"paid":true,"id":18446744073709551617}`
		unpaid = `{"paid":false,"id":2}`
		bad    = `{"paid":true,"id":"private"}`
	)
	s.Target.Answer(`{"by":"ann","id":18446744073709551617,"next":18446744073709551618}`, http.StatusInternalServerError, http.StatusOK)
	for _, value := range [][]byte{[]byte(paid), []byte(unpaid), []byte(bad), nil} {
		s.ProduceRecords(&kgo.Record{Key: []byte("ann"), Value: value})
	}
	s.ExpectDropped(unpaid)

	s.AwaitAccepted(paid, "ann:null")
	first, retry := s.Requests(paid)[0], s.Requests(paid)[1]
	expect.Equal(t, "the retry's body", string(retry.Body), string(first.Body))
	expect.Equal(t, "the tombstone's header", s.Requests("ann:null")[0].Header.Get("Kafka-Tombstone"), "true")
	letter := s.AwaitDeadLetter(bad)
	expect.Equal(t, "reason", letter.Reason, stored.Invalid)
	expect.Equal(t, "the dead letter's value", string(letter.Raw.Value), bad)
	s.Sidecar.AdminServer().AwaitMetrics(s.Connector, map[string]float64{
		`reseek_attempts_total{outcome="filtered"}`: 1, `reseek_attempts_total{outcome="invalid"}`: 1,
	})
	s.AwaitFinished()
	expect.Equal(t, "requests for the others", len(s.Requests(unpaid))+len(s.Requests(bad)), 0)
	if log := s.Sidecar.Log().String(); strings.Contains(log, "private") || !strings.Contains(log, "mapping.value failed") {
		t.Errorf("want the cause and none of the record in the log:\n%s", log)
	}
}
