package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
	"reseek/dlq"
)

const backlogsTimeout = time.Minute

// checkBacklogs checks that backlogs can be opened, and that the open ones suit the settings. It has no findings for a
// connector with neither backlogs nor destinations.
func (s *survey) checkBacklogs(ctx context.Context) []Finding {
	findings := s.checkCompaction()
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.commits)), func(c dlq.Commit) bool { return c.Backlogs }) {
		return findings
	}
	ledgers, err := s.readLedgers(ctx)
	if err != nil {
		return append(findings, finding(Warn, "the open backlogs were not checked: %v", err))
	}
	var open []dlq.Backlog
	for source, ledger := range ledgers {
		if !s.config.Reads(s.settings, source.Topic) {
			continue
		}
		backlogs, err := ledger.Backlogs()
		if err != nil {
			return append(findings, finding(Fail, "a backlog cannot be read, so no instance will take %s: %v; run the release that wrote it", source, err))
		}
		open = append(open, backlogs...)
	}
	return append(findings, assessBacklogs(s.settings, open)...)
}

func (s *survey) checkCompaction() []Finding {
	compacted := slices.DeleteFunc(slices.Clone(s.sources), func(name string) bool { return !s.topicSettings[name].Compacts })
	if s.settings.Destinations.By == "" || len(compacted) == 0 {
		return nil
	}
	return oneFinding(Warn, "a compacted source (%s) gets no backlogs, so a destination that is down can reach retry.max_references and hold up the others; "+
		"raise that to cover an outage, or set cleanup.policy=delete", listSome(compacted))
}

func (s *survey) readLedgers(ctx context.Context) (map[dlq.Partition]*dlq.Ledger, error) {
	ctx, cancel := context.WithTimeout(ctx, backlogsTimeout)
	defer cancel()
	store, err := dlq.Open(ctx, s.cluster, s.settings)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	spans, err := store.ReferenceSpans(ctx)
	if err != nil {
		return nil, err
	}
	ledgers := map[dlq.Partition]*dlq.Ledger{}
	for _, span := range spans {
		err := store.ScanChanges(ctx, span, func(c dlq.Change, _ int64) bool {
			if c.Source.Topic == "" { // the change is about the whole connector
				return true
			}
			if ledgers[c.Source] == nil {
				ledgers[c.Source] = dlq.NewLedger()
			}
			ledgers[c.Source].Apply(c)
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return ledgers, nil
}

func assessBacklogs(settings *config.Connector, open []dlq.Backlog) []Finding {
	madeUnder := map[string]int{}
	for _, b := range open {
		if b.DestinationBy != settings.Destinations.By {
			madeUnder[fmt.Sprintf("destinations.by was %q", b.DestinationBy)]++
		}
		if b.Ordering != settings.Ordering {
			madeUnder[fmt.Sprintf("ordering was %q", b.Ordering)]++
		}
	}
	var findings []Finding
	for _, setting := range slices.Sorted(maps.Keys(madeUnder)) {
		findings = append(findings, finding(Fail, "%s opened while %s, so run will refuse to take over; "+
			"set that again until the backlogs have drained or been discarded, and change it then", display.Count(madeUnder[setting], "backlog"), setting))
	}
	return orOK(findings, "%s open, with the present destinations.by and ordering", display.Count(len(open), "backlog"))
}
