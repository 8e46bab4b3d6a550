package scenario

import (
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// StartTraffic produces 500 records a second over 100 keys, until stop is called or five minutes have passed.
func (c *Connector) StartTraffic() (stop func()) {
	const ticks, perTick, keys = 15_000, 10, 100
	client := c.s.NewClient()
	stopped := make(chan struct{})
	var produced []*kgo.Record
	var producer sync.WaitGroup
	producer.Go(func() {
		ticker := time.NewTicker(20 * time.Millisecond)
		defer ticker.Stop()
		for range ticks {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			for range perTick {
				name := fmt.Sprintf("traffic-%d:%d", len(produced)%keys, len(produced)/keys)
				produced = append(produced, c.Named(name))
			}
			if err := client.ProduceSync(c.s.Context(), produced[len(produced)-perTick:]...).FirstErr(); err != nil {
				c.s.tb.Errorf("produce traffic: %v", err)
				return
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(stopped)
		producer.Wait()
		c.Expect(produced...)
	})
	c.s.tb.Cleanup(stop)
	return stop
}

// AwaitMoreAccepted waits until the target has accepted n more records.
func (c *Connector) AwaitMoreAccepted(n int) {
	c.s.tb.Helper()
	goal := c.Target.Counts().Accepted + n
	c.s.Await(fmt.Sprintf("%d more records to be accepted", n), func() bool { return c.Target.Counts().Accepted >= goal })
}

// LetOthersPass shows that the instance has gone on working, by seeing a new record
// through to its commit. What has not happened by then was not merely slow.
func (c *Connector) LetOthersPass(name string) {
	c.s.tb.Helper()
	c.Produce(name)
	c.AwaitAccepted(name)
	c.AwaitCommitPast(name)
}
