package group

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// keepLease tells the core how long membership is certain. The client does not say when its own
// heartbeats were answered, and after a stall it learns too late that its partitions have moved.
func (m *Member) keepLease() {
	ticker := time.NewTicker(m.heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-m.justAssigned:
		case <-m.ctx.Done():
			return
		}
		req := kmsg.NewPtrHeartbeatRequest()
		req.Group, req.InstanceID = m.opts.Settings.Group, m.instanceID()
		req.MemberID, req.Generation = m.client.GroupMetadata()
		if req.MemberID == "" {
			continue
		}
		until := time.Now().Add(m.opts.Settings.SessionTimeout * 9 / 10)
		ctx, cancel := context.WithDeadline(m.ctx, until)
		resp, err := req.RequestWith(ctx, m.client)
		cancel()
		if err == nil && (resp.ErrorCode == 0 || resp.ErrorCode == kerr.RebalanceInProgress.Code) {
			m.handlers.RenewLease(until)
		}
	}
}
