package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"reseek/cmd/reseek/internal/poll"
	"reseek/config"
)

const (
	// watchInterval is also how long the files must stay the same before their writer is taken to have finished.
	watchInterval = 500 * time.Millisecond
	// retryInterval is how often a refused config is tried again. Another file can cure it, as when a Secret is mounted after the ConfigMap that names it.
	retryInterval = 5 * time.Second
)

var errStillChanging = errors.New("the files changed while they were read")

// Watcher reloads a fleet when its config files change. It polls, since file watches
// miss a second quick write, and lose a file when Kubernetes swaps the link that leads to it.
type Watcher struct {
	path   string
	loaded [sha256.Size]byte // the digest of the files at the last reload
}

// NewWatcher notes the present contents of the file or folder at path. Call it before loading them, so that no change is missed.
func NewWatcher(path string) *Watcher { return &Watcher{path: path, loaded: config.Digest(path)} }

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context, f *Fleet) {
	previous := w.loaded
	triedAt := time.Now()
	for poll.Sleep(ctx, watchInterval) == nil {
		digest := config.Digest(w.path)
		settled := digest == previous
		previous = digest
		retryDue := f.State().Error != "" && time.Since(triedAt) >= retryInterval
		if settled && (digest != w.loaded || retryDue) {
			w.reload(ctx, f, digest)
			triedAt = time.Now()
		}
	}
}

func (w *Watcher) reload(ctx context.Context, f *Fleet, digest [sha256.Size]byte) {
	load := func(inForce *config.Config) (*config.Config, error) {
		cfg, err := f.opts.Load(inForce)
		if config.Digest(w.path) != digest {
			return nil, errStillChanging // it may have some files from before a swap, and some from after
		}
		return cfg, err
	}
	_, err := f.reload(ctx, reloadRequest{by: "watch", load: load, isRetry: digest == w.loaded})
	if !errors.Is(err, errStillChanging) {
		w.loaded = digest
	}
}
