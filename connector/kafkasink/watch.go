package kafkasink

import (
	"context"
	"maps"
	"time"
)

// watchFor is how long a refused topic is looked up in the background after a record last asked for it.
const watchFor = 10 * time.Second

// lookUpSoon has a topic looked up again soon. Records go on with what is known until then.
func (t *topics) lookUpSoon(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watch(name, 0)
}

// watch has a topic looked up once, and then again for as long as it is refused, up to period. The caller holds mu.
func (t *topics) watch(name string, period time.Duration) {
	until, watched := t.watched[name]
	if !watched && len(t.watched) >= maxTopics {
		return
	}
	t.watched[name] = max(until, t.age()+int64(period))
	if !t.watching && t.ctx.Err() == nil {
		t.watching = true
		t.watcher.Go(t.watchLoop)
	}
}

// watchLoop looks up all watched topics in one request, again and again, until none is left.
func (t *topics) watchLoop() {
	for {
		select {
		case <-time.After(errorRefresh):
		case <-t.ctx.Done():
			return
		}
		names := t.takeWatched()
		if len(names) == 0 {
			return
		}
		t.lookUpWatched(t.ctx, names)
	}
}

// takeWatched returns the names to look up, and stops watching those that need no further look-up. No names end the loop.
func (t *topics) takeWatched() (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, until := range t.watched {
		names = append(names, name)
		if known := t.known[name]; until <= t.age() || known == nil || !known.refused() {
			delete(t.watched, name)
		}
	}
	t.watching = len(names) > 0
	return names
}

func (t *topics) lookUpWatched(ctx context.Context, names []string) {
	if !t.takeTurn(ctx) {
		return
	}
	defer func() { <-t.lookupTurn }()
	found := t.lookUp(ctx, names)
	t.removeUnchanged(found)
	t.remember(found)
}

// removeUnchanged takes the unchanged topics out of found. Replacing them would lose their roundLimit.
func (t *topics) removeUnchanged(found map[string]*topic) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(found, func(name string, learned *topic) bool { return learned.isSameAs(t.known[name]) })
}

// stop ends the watch and every look-up.
func (t *topics) stop() {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	t.watcher.Wait()
	t.client.Close()
}
