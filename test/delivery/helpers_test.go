package delivery

import "reseek/test/internal/stored"

// outcome is what a dead letter says of how its record ended.
type outcome struct {
	Reason           stored.Reason
	Attempts, Status int
}

func outcomeOf(d stored.DeadLetter) outcome { return outcome{d.Reason, d.Attempts, d.Status} }
