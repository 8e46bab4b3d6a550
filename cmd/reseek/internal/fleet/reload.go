package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"reseek/cmd/reseek/internal/supervisor"
	"reseek/config"
	"reseek/dlq"
)

// State says whether a process runs what its config files say.
type State struct {
	Instance string   `json:"instance"` // its name in reseek status
	LoadedAt dlq.Time `json:"loaded_at"`
	// Error is why the last reload was refused, with a line for each problem, or empty if it was not.
	Error        string   `json:"error,omitzero"`
	RefusedSince dlq.Time `json:"refused_since,omitzero"`
	NeedsRestart []string `json:"needs_restart,omitzero"` // settings that keep their old values until then
}

func newState() State {
	host, _ := os.Hostname() // the name is only for people to read
	return State{Instance: fmt.Sprintf("%s:%d", host, os.Getpid()), LoadedAt: dlq.TimeOf(time.Now())}
}

func (s *State) isStale() bool { return s.Error != "" || len(s.NeedsRestart) > 0 }

// Result names the connectors that a reload began to add, change or remove. Every list is sorted, and none is nil.
type Result struct {
	Added        []string `json:"added"`
	Changed      []string `json:"changed"`
	Removed      []string `json:"removed"`
	NeedsRestart []string `json:"needs_restart"`
}

// Refusal is why a reload changed nothing. It has a line for each problem, and no secrets.
type Refusal struct{ error }

// ErrStopping reports a reload that came too late.
var ErrStopping = errors.New("this instance is stopping")

// Reload reads the config again, and applies all of it or none. It returns once the connectors that
// differ have been told to drain or start, and does not wait for that. by says who or what asked.
func (f *Fleet) Reload(ctx context.Context, by string) (Result, error) {
	return f.reload(ctx, reloadRequest{by: by, load: f.opts.Load})
}

type reloadRequest struct {
	by      string
	load    Loader
	isRetry bool // the files have not changed, so a refusal that is already known is not logged again
}

func (f *Fleet) reload(ctx context.Context, r reloadRequest) (Result, error) {
	select {
	case f.changeLock <- struct{}{}:
		defer func() { <-f.changeLock }()
	case <-ctx.Done():
		return Result{}, fmt.Errorf("wait for another reload to end: %w", ctx.Err())
	}
	if f.ctx.Err() != nil {
		return Result{}, ErrStopping
	}
	changes, setups, err := f.plan(r.load)
	switch {
	case errors.Is(err, errStillChanging):
		return Result{}, err
	case err != nil:
		f.recordRefusal(r, err)
		return Result{}, Refusal{err}
	}
	return f.apply(r.by, changes, setups), nil
}

// plan does all that can fail, and changes nothing.
func (f *Fleet) plan(load Loader) (*config.Changes, []supervisor.Setup, error) {
	inForce := f.latest.Load().config
	next, err := load(inForce)
	if err != nil {
		return nil, nil, err
	}
	changes, err := inForce.ChangesTo(next)
	if err != nil {
		return nil, nil, err
	}
	setups, err := f.makeTargets(changes.Config, func(name string) bool { return f.members[name] == nil || changes.Changed[name] != nil })
	return changes, setups, err
}

func (f *Fleet) recordRefusal(r reloadRequest, err error) {
	now := f.latest.Load()
	state := now.state
	if r.isRetry && state.Error == err.Error() {
		return
	}
	if state.Error == "" {
		state.RefusedSince = dlq.TimeOf(time.Now())
	}
	state.Error = err.Error()
	f.publish(now.config, state)
	f.reloads.Refused()
	f.opts.Log.Error("cannot reload the config; the last good one stays in use", "by", r.by, "error", err)
}

func (f *Fleet) apply(by string, changes *config.Changes, setups []supervisor.Setup) Result {
	log := f.opts.Log
	result := Result{Added: []string{}, Changed: []string{}, Removed: []string{}, NeedsRestart: append([]string{}, changes.NeedRestart...)}
	changes.Commit()
	f.opts.SetLogLevel(changes.Config.Log.Level)
	// Removals come last, or the process could find itself left with only failed connectors, and exit.
	for _, setup := range setups {
		name := setup.Settings.Name
		if m := f.members[name]; m != nil {
			log.Info("connector changed", "connector", name, "settings", changes.Changed[name])
			f.replace(m, setup)
			result.Changed = append(result.Changed, name)
		} else {
			log.Info("connector added", "connector", name)
			f.add(setup)
			result.Added = append(result.Added, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.members)) {
		if slices.Contains(changes.Removed, name) {
			log.Info("connector removed; its topics and its group's offsets stay", "connector", name)
			f.remove(name)
			result.Removed = append(result.Removed, name)
		}
	}

	state := newState()
	state.NeedsRestart = changes.NeedRestart
	f.publish(changes.Config, state)
	if len(setups)+len(result.Removed) > 0 {
		f.restartMemoryTuning()
	}
	f.reloads.Applied(len(changes.NeedRestart))
	f.logWarnings(changes.Config)
	if len(changes.NeedRestart) > 0 {
		log.Warn("these settings keep their old values until a restart", "settings", strings.Join(changes.NeedRestart, ", "))
	}
	log.Info("config reloaded", "by", by, "added", len(result.Added), "changed", len(result.Changed), "removed", len(result.Removed))
	return result
}
