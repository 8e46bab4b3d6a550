package sources

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// A topic counts as deleted only after it has been missing for this long. One broker's metadata can be out of date, and
// a mistake is costly: the references to a deleted topic become dead letters with no payload.
const deletedAfter = 2 * time.Second

// Refresh looks the source topics up, and returns those that have been deleted since the last time.
func (w *Watcher) Refresh(ctx context.Context) (deleted []dlq.Topic, err error) {
	catalog, err := w.describe(ctx)
	if err != nil {
		return nil, err
	}
	topics := map[string]dlq.Topic{}
	for name, topic := range catalog.Topics {
		if w.opts.Config.Reads(w.opts.Settings, name) {
			topics[name] = topic
		}
	}
	for _, known := range w.All() {
		gone := w.trackDeletion(known, catalog)
		if gone {
			deleted = append(deleted, known)
		} else if topics[known.Name].ID != known.ID {
			topics[known.Name] = known // missing or replaced, but not yet for long enough
		}
	}
	w.reportMissing(topics, catalog)
	w.visible = len(topics) > 0 && len(catalog.Errors) == 0

	var settings map[string]dlq.TopicSettings
	if len(topics) > 0 {
		settings, err = w.opts.Cluster.Settings(ctx, slices.Collect(maps.Keys(topics))...)
		if err != nil && ctx.Err() == nil {
			w.reportProblem(slog.LevelWarn, "source retention unknown", "", err.Error()+
				"; a failed record is not copied ahead of retention, and is lost if it outlasts that; nor are there backlogs")
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.topics = topics
	maps.DeleteFunc(w.settings, func(name string, _ dlq.TopicSettings) bool { return topics[name].Name == "" })
	for name, current := range settings {
		if before, known := w.settings[name]; !known || before != current {
			w.warnOfShortRetention(name, current)
		}
		w.settings[name] = current
	}
	return deleted, nil
}

// describe asks for known topics by name as well, because a
// listing leaves out a forbidden topic just as it does a deleted one.
func (w *Watcher) describe(ctx context.Context) (dlq.Catalog, error) {
	names := slices.DeleteFunc(slices.Clone(w.opts.Settings.Topics), config.IsPattern)
	if len(names) < len(w.opts.Settings.Topics) {
		listing, err := w.opts.Cluster.Describe(ctx)
		if err != nil {
			return listing, err
		}
		for name := range listing.Topics {
			if w.opts.Config.Reads(w.opts.Settings, name) {
				names = append(names, name)
			}
		}
		for _, known := range w.All() {
			names = append(names, known.Name)
		}
	}
	if len(names) == 0 {
		return dlq.Catalog{}, nil
	}
	slices.Sort(names)
	return w.opts.Cluster.Describe(ctx, slices.Compact(names)...)
}

// trackDeletion notes whether the catalog lacks a topic, and returns true once it has for deletedAfter.
func (w *Watcher) trackDeletion(known dlq.Topic, catalog dlq.Catalog) bool {
	if catalog.Topics[known.Name].ID == known.ID || catalog.Errors[known.Name] != nil {
		delete(w.missingSince, known.ID)
		return false
	}
	if w.missingSince[known.ID].IsZero() {
		w.missingSince[known.ID] = time.Now()
	}
	if time.Since(w.missingSince[known.ID]) < deletedAfter {
		return false
	}
	delete(w.missingSince, known.ID)
	return true
}
