// Package importer turns the config of a Kafka Connect HTTP sink into a config for reseek.
//
// Start with translate, in importer.go. read.go finds each connector in the input, as a source. The methods of draft
// (draft.go) turn a source into entries, which are reseek's settings, and findings, which are comments for the user.
// verify.go runs the entries through reseek's own loader, and render.go prints them.
//
// Two rules hold throughout. A value is printed only if a translation asks for it by its key, so an unknown setting
// cannot leak. And a key counts as handled only once the output names it, so every key that no translation knows is
// listed as not carried over.
package importer

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Result is what an import prints.
type Result struct {
	Config  string // YAML, with the findings as comments
	Summary string
}

// Import translates the HTTP sinks in r, or just the one named only. An error is the user's to fix, and holds no secret.
func Import(r io.Reader, only string) (Result, error) {
	sources, err := read(r)
	if err != nil {
		return Result{}, err
	}
	sources, err = choose(sources, only)
	if err != nil {
		return Result{}, err
	}
	var drafts []*draft
	var skipped []string
	for _, s := range sources {
		kind, err := kindOf(s)
		if err != nil {
			skipped = append(skipped, fmt.Sprintf("%s %v", s.title(), err))
			continue
		}
		drafts, err = appendDrafts(drafts, s, kind)
		if err != nil {
			return Result{}, err
		}
	}
	if len(drafts) == 0 {
		return Result{}, errors.New(strings.Join(skipped, "\n"))
	}
	text, err := render(drafts, skipped)
	return Result{Config: text, Summary: summarize(drafts, skipped)}, err
}

func choose(sources []source, only string) ([]source, error) {
	if only == "" {
		return sources, nil
	}
	var titles []string
	for _, s := range sources {
		if s.name == only {
			return []source{s}, nil
		}
		titles = append(titles, s.title())
	}
	return nil, fmt.Errorf("has no connector %q; it has %s", only, strings.Join(titles, ", "))
}

// appendDrafts adds the connectors that s becomes.
func appendDrafts(drafts []*draft, s source, k *kind) ([]*draft, error) {
	parts, err := k.parts(s)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be imported:\n%w", s.title(), err)
	}
	if len(drafts)+len(parts) > maxConnectors {
		return nil, errTooMany
	}
	for _, part := range parts {
		d := translate(part, k, drafts)
		if err := d.verify(); err != nil {
			return nil, fmt.Errorf("%s cannot be imported:\n%w", part.title(), err)
		}
		if err := checkCanShareConfig(d, drafts); err != nil {
			return nil, err
		}
		drafts = append(drafts, d)
	}
	return drafts, nil
}

func translate(s source, k *kind, earlier []*draft) *draft {
	d := newDraft(s, k)
	d.carryTopics()
	d.carryConsumer()
	d.carryTransforms()
	k.translate(d)
	d.carryDeadLetters(earlier)
	d.carryWorkerBehaviour()
	if k.cloud {
		d.noteCloudSettings()
	}
	if k.v2 {
		d.noteV2Keys()
	}
	d.noteUnhandledKeys()
	return d
}

// checkCanShareConfig refuses a connector that cannot share a config with the earlier ones.
func checkCanShareConfig(d *draft, earlier []*draft) error {
	for _, other := range earlier {
		clash := ""
		switch {
		case envSpelling(d.name) == envSpelling(other.name):
			clash = "have names that reseek's variables cannot tell apart"
		case !slices.Equal(d.clusterSettings(), other.clusterSettings()):
			clash = "connect to Kafka differently, and a config has one connection"
		default:
			continue
		}
		return fmt.Errorf("%s and %s %s; import each by itself, with --connector NAME", other.title(), d.title(), clash)
	}
	return nil
}
