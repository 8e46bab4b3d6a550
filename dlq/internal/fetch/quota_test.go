package fetch

import (
	"testing"
	"time"
)

// brokerQuota imitates Kafka's: a rate over eleven samples of a second each, which refuses an answer that would exceed it.
type brokerQuota struct {
	bytesPerSecond float64
	samples        map[int64]int64 // by second
}

// admit returns the throttle of an answer that is refused, or 0.
func (q *brokerQuota) admit(bytes int64, now time.Time) time.Duration {
	total := bytes
	for second := now.Unix() - 10; second <= now.Unix(); second++ {
		total += q.samples[second]
	}
	window := 10 + float64(now.Nanosecond())/1e9
	if excess := float64(total)/q.bytesPerSecond - window; excess > 0 {
		return time.Duration(excess*float64(time.Second)) + time.Millisecond
	}
	q.samples[now.Unix()] += bytes
	return 0
}

func TestSeeksKeepTheirShareOfAQuota(t *testing.T) {
	const bytesPerSecond, batch, settled, length = 200 << 10, 16 << 10, 15 * time.Second, 10 * time.Minute
	broker := brokerQuota{bytesPerSecond: bytesPerSecond, samples: map[int64]int64{}}
	var paced quotas
	bulk, seeks := Route{Mode: Read}, Route{Mode: Seek}
	start := time.Unix(1e9, 0)
	var nextRead, nextSeek time.Time
	var read int64
	var longestWait time.Duration
	seekDue := start
	for now := start; now.Sub(start) < length; now = now.Add(5 * time.Millisecond) {
		ask := func(route Route, bytes int64) (int64, time.Duration) {
			throttle := broker.admit(bytes, now)
			if throttle > 0 {
				bytes = 0
			}
			paced.noteResponse(route, bytes, throttle, now)
			return bytes, throttle
		}
		if !now.Before(nextRead) && paced.nextPause(bulk, now) == 0 {
			bytes, throttle := ask(bulk, max(paced.limitBytes(bulk, MaxPartitionBytes*3/4, now), batch))
			read, nextRead = read+bytes, now.Add(throttle)
		}
		if now.Before(nextSeek) {
			continue
		}
		bytes, throttle := ask(seeks, batch)
		nextSeek = now.Add(throttle)
		if bytes > 0 {
			if now.Sub(start) > settled {
				longestWait = max(longestWait, now.Sub(seekDue))
			}
			seekDue = now.Add(250 * time.Millisecond)
			nextSeek = seekDue
		}
	}
	share := float64(read) / length.Seconds() / bytesPerSecond
	if longestWait > time.Second || share < 0.5 { // the seeks want a third
		t.Errorf("seeks waited up to %s, and bulk reads got %.2f of the quota", longestWait, share)
	}
}

func TestBulkReadsArePacedOnlyForSeeksUnderAQuota(t *testing.T) {
	bulk, start := Route{Mode: Read}, time.Unix(1e9, 0)
	for name, tc := range map[string]struct {
		sought, throttled bool
		reading           Route
		after             time.Duration
		paced             bool
	}{
		"with both":         {true, true, bulk, 0, true},
		"with no seek":      {false, true, bulk, 0, false},
		"with no throttle":  {true, false, bulk, 0, false},
		"long after both":   {true, true, bulk, 2 * quotaMemory, false},
		"on another broker": {true, true, Route{Broker: 1}, 0, false},
	} {
		var q quotas
		if tc.sought {
			q.noteResponse(Route{Mode: Seek}, 1, 0, start)
		}
		if tc.throttled {
			q.noteResponse(bulk, 0, time.Millisecond, start)
		}
		now := start.Add(tc.after)
		q.noteResponse(tc.reading, MaxPartitionBytes, 0, now)
		if pause := q.nextPause(tc.reading, now); pause > 0 != tc.paced {
			t.Errorf("%s: the pause is %s", name, pause)
		}
	}
}
