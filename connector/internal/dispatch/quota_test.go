package dispatch

import (
	"math"
	"math/rand/v2"
	"time"

	"reseek/connector/sink"
	"reseek/dlq"
)

// This file has targets that are half broken.

var throttled = sink.Outcome{Result: sink.Unavailable, Status: 429}

// tally counts a target's answers, by the second since dawn.
type tally struct{ accepted, refused map[int]int }

func newTally() tally { return tally{map[int]int{}, map[int]int{}} }

func (t tally) note(now dlq.Time, outcome sink.Outcome) sink.Outcome {
	second := int(now.Sub(dawn).Seconds())
	if outcome.Result == sink.Delivered {
		t.accepted[second]++
	} else {
		t.refused[second]++
	}
	return outcome
}

func (t tally) between(from, to int) (accepted, refused int) {
	for second := from; second < to; second++ {
		accepted, refused = accepted+t.accepted[second], refused+t.refused[second]
	}
	return accepted, refused
}

// quota takes perSecond requests a second: from a bucket that holds burst of them, or else in each window.
type quota struct {
	perSecond  float64
	burst      float64
	window     time.Duration
	status     int
	retryAfter bool

	tally
	used float64
	at   dlq.Time
}

func (q *quota) answer(now dlq.Time) sink.Outcome {
	const phase = 370 // of the windows, which do not begin when the first request comes
	wait := time.Second
	room := q.burst
	if q.window == 0 {
		q.used = max(q.used-now.Sub(q.at).Seconds()*q.perSecond, 0)
	} else {
		length := dlq.Time(q.window.Milliseconds())
		if (now+phase)/length != (q.at+phase)/length {
			q.used = 0
		}
		room = q.perSecond * q.window.Seconds()
		wait = time.Duration(math.Ceil(float64(length-(now+phase)%length)/1000)) * time.Second
	}
	q.at = now
	if q.used+1 <= room+1e-9 {
		q.used++
		return q.note(now, ok)
	}
	refusal := sink.Outcome{Result: sink.Unavailable, Status: q.status}
	if q.retryAfter {
		refusal.RetryAfter = wait
	}
	return q.note(now, refusal)
}

// face has q answer the rig's requests, each after about so long.
func (r *rig) face(q *quota, latency time.Duration) {
	if q.accepted == nil {
		q.tally = newTally()
	}
	r.target = func(*dlq.Record) sink.Outcome { return q.answer(r.now) }
	r.latency = about(latency)
}

// faceInBatches asks q once for each request. If q accepts the request, the function each answers for its records.
func (r *rig) faceInBatches(q *quota, each func(*dlq.Record) sink.Outcome) {
	r.face(q, 20*time.Millisecond)
	requests, outcome := 0, ok
	r.target = func(record *dlq.Record) sink.Outcome {
		if requests != len(r.sent) {
			requests, outcome = len(r.sent), q.answer(r.now)
		}
		if outcome.Result != sink.Delivered {
			return outcome
		}
		return each(record)
	}
}

func about(latency time.Duration) func() time.Duration {
	random := rand.New(rand.NewPCG(2, 2))
	return func() time.Duration {
		return max(time.Duration(float64(latency)*(0.75+random.Float64()/2)), time.Millisecond)
	}
}

// workers is a target with an endless queue, which also finishes the work of callers that have left.
type workers struct {
	freeAt  []dlq.Time
	work    func() time.Duration
	timeout time.Duration
	tally
}

func (r *rig) queueAt(w *workers) {
	w.tally = newTally()
	var took time.Duration
	r.latency = func() time.Duration { return took }
	r.target = func(*dlq.Record) sink.Outcome {
		next := &w.freeAt[0]
		for i := range w.freeAt {
			if w.freeAt[i] < *next {
				next = &w.freeAt[i]
			}
		}
		*next = max(*next, r.now).Add(w.work())
		took = min(next.Sub(r.now), w.timeout)
		if took == w.timeout {
			return w.note(r.now.Add(took), sink.Outcome{Result: sink.Unavailable, Cause: "timed out"})
		}
		return w.note(r.now.Add(took), ok)
	}
}
