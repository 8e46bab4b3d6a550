package operate

import (
	"net/http"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// holdFirst has the target reject the first named record, under on_rejected: hold, with the rest waiting behind it.
func holdFirst(s *scenario.Scenario, names ...string) {
	s.Target.Answer(names[0], http.StatusUnprocessableEntity)
	s.Produce(names...)
	s.AwaitReference(names[0], stored.Held)
	s.AwaitCommitPast(names...) // The commit passes a record only once it has a reference.
}

var holdRejected = scenario.Set("retry.on_rejected", "hold")
