package test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	"reseek/test/internal/scenario"
)

// BenchmarkBacklog drains a backlog into a target that accepts at once. The rate
// runs from the first request to the last; CPU and memory cover the whole process.
func BenchmarkBacklog(b *testing.B) {
	const records, keys, size, partitions = 200_000, 10_000, 1024, 8
	var elapsed, cpu time.Duration
	var peak int64
	for range b.N {
		s := scenario.New(b, scenario.RealKafka(), scenario.Partitions(partitions), scenario.Patience(10*time.Minute))
		noise := make([]byte, size)
		for range records / keys {
			names := make([]string, keys)
			for key := range names {
				rand.Read(noise)
				names[key] = fmt.Sprintf("key-%d:%s", key, base64.StdEncoding.EncodeToString(noise))[:size]
			}
			s.Produce(names...)
		}

		s.Sidecar.Start()
		s.Await("every record to be accepted", func() bool { return s.Target.Counts().Accepted == records })
		s.AwaitFinished()
		if bytes, ok := s.Sidecar.PeakMemory(); ok {
			peak = max(peak, bytes)
		}
		s.Sidecar.Stop()

		requests := s.Target.Requests()
		elapsed += requests[len(requests)-1].Arrived.Sub(requests[0].Arrived)
		cpu += s.Sidecar.CPUTime()
	}

	total := float64(b.N * records)
	b.ReportMetric(0, "ns/op") // It would be mostly set-up.
	b.ReportMetric(total/elapsed.Seconds(), "records/s")
	b.ReportMetric(float64(cpu.Microseconds())/total, "CPU-µs/record")
	if peak > 0 {
		b.ReportMetric(float64(peak)/(1<<20), "peak-RSS-MiB")
	}
}
