package dlq

import (
	"context"
	"errors"
	"time"

	"reseek/dlq/internal/fetch"
)

const (
	// replicaChoiceLasts is how long a choice of replica stands before the leader is asked again.
	replicaChoiceLasts = 30 * time.Second
	// maxFollowerSilence is how long a follower may return nothing before the leader is asked whether there is really nothing.
	maxFollowerSilence = 3 * time.Second
	// caughtUpFor is how long a reader that has not read still counts as caught up. After that, its
	// position may have moved to remote storage, for which a poll's wait is too short.
	caughtUpFor = 10 * time.Second
)

// SourceReader reads the new records of one source partition, with the user's settings for fetches. If kafka.rack is set, it
// reads from the replica that the leader prefers. Use it from one goroutine. It is for reseek's own use.
//
// A follower is trusted only for the records that it returns, all of which are committed. If it fails or stays silent, the
// leader is asked, so every error is the leader's. Nothing else reads from a follower.
type SourceReader struct {
	cluster  *Cluster
	follower int32     // or fetch.Leader
	until    time.Time // when the leader is next asked which replica to read
	end      int64     // the high watermark that the leader last gave, or a higher one since
	lastRead time.Time // when its last read ended
}

// NewSourceReader returns a reader for any one partition.
func (c *Cluster) NewSourceReader() *SourceReader {
	return &SourceReader{cluster: c, follower: fetch.Leader}
}

// Fetch is like [Cluster.Fetch], but the page's End and Stable may lag.
func (r *SourceReader) Fetch(ctx context.Context, at Position, maxBytes int32) (*Page, error) {
	return r.read(ctx, at, maxBytes, fetch.Read)
}

// Poll is Fetch for a reader that has caught up: it waits for something new, though the page may still be empty.
func (r *SourceReader) Poll(ctx context.Context, at Position, maxBytes int32) (*Page, error) {
	if time.Since(r.lastRead) > caughtUpFor {
		return r.Fetch(ctx, at, maxBytes)
	}
	return r.read(ctx, at, maxBytes, r.cluster.fetcher.SourcePoll())
}

func (r *SourceReader) read(ctx context.Context, at Position, maxBytes int32, mode fetch.Mode) (*Page, error) {
	defer func() { r.lastRead = time.Now() }()
	if r.cluster.settings.Rack != "" && time.Now().After(r.until) {
		page, err := r.fromLeader(ctx, at, maxBytes, fetch.Route{Mode: fetch.Read, NamesRack: true})
		preferred, redirected := errors.AsType[fetch.Redirect](err)
		switch {
		case redirected:
			r.chooseReplica(int32(preferred))
		case err != nil:
			r.follower = fetch.Leader
			return nil, err
		default:
			r.chooseReplica(fetch.Leader)
			return page, nil
		}
	}
	if r.follower == fetch.Leader {
		return r.fromLeader(ctx, at, maxBytes, fetch.Route{Mode: mode})
	}
	return r.fromFollower(ctx, at, maxBytes, mode)
}

func (r *SourceReader) chooseReplica(broker int32) {
	r.follower = broker
	r.until = time.Now().Add(replicaChoiceLasts)
}

func (r *SourceReader) fromFollower(ctx context.Context, at Position, maxBytes int32, mode fetch.Mode) (*Page, error) {
	limited, cancel := context.WithTimeout(ctx, maxFollowerSilence+r.cluster.fetcher.MaxWait(mode))
	defer cancel()
	page, err := r.cluster.fetchPage(limited, at, maxBytes, fetch.Route{Broker: r.follower, Mode: mode, NamesRack: true})
	if err == nil && mode == fetch.Read && !page.More() && at.Offset < r.end { // the follower lags, which may soon pass
		return r.fromLeader(ctx, at, maxBytes, fetch.Route{Mode: fetch.Read})
	}
	if err == nil {
		r.end = max(r.end, page.End)
		page.End = r.end
		return page, nil
	}
	silent := limited.Err() != nil
	page, err = r.fromLeader(ctx, at, maxBytes, fetch.Route{Mode: fetch.Read})
	rightlySilent := silent && err == nil && !page.More()
	if !rightlySilent {
		r.chooseReplica(fetch.Leader)
	}
	return page, err
}

func (r *SourceReader) fromLeader(ctx context.Context, at Position, maxBytes int32, route fetch.Route) (*Page, error) {
	route.Broker = fetch.Leader
	page, err := r.cluster.fetchPage(ctx, at, maxBytes, route)
	if err == nil {
		r.end = page.End
	}
	return page, err
}
