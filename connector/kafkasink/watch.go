package kafkasink

import (
	"context"
	"maps"
	"time"
)

// watchFor is how long a refused topic is looked up in the background after a record last asked for it.
const watchFor = 10 * time.Second

// doubt has a topic looked up again soon. Records go on with what is known until then.
func (t *topics) doubt(name string) {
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
	if !t.watching && t.open.Err() == nil {
		t.watching = true
		t.watcher.Go(t.keepWatch)
	}
}

// keepWatch looks up all watched topics in one request, again and again, until none is left.
func (t *topics) keepWatch() {
	for {
		select {
		case <-time.After(badNewsLasts):
		case <-t.open.Done():
			return
		}
		names := t.takeWatched()
		if len(names) == 0 {
			return
		}
		t.lookUpWatched(t.open, names)
	}
}

// takeWatched returns the names to look up, some for the last time. With none, the watch is over.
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
	defer func() { <-t.asking }()
	found := t.lookUp(ctx, names)
	t.dropUnchanged(found)
	t.remember(found)
}

// dropUnchanged keeps a frequent look-up from wiping what writes have learned of a topic's limit.
func (t *topics) dropUnchanged(found map[string]*topic) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(found, func(name string, learned *topic) bool { return learned.continues(t.known[name]) })
}

// stop ends the watch and every look-up.
func (t *topics) stop() {
	t.mu.Lock()
	t.leave()
	t.mu.Unlock()
	t.watcher.Wait()
	t.client.Close()
}
