package loop

import (
	"slices"
	"time"

	"reseek/connector/internal/core"
	"reseek/connector/internal/dispatch"
	"reseek/dlq"
)

const (
	maxReportBytes = 64 << 10
	// A takeover reads all that compaction has not yet removed, so an instance's reports share a small allowance.
	reportBytesPerSec = 8 << 10
	reportBurstBytes  = 1 << 20
	// reportDetailGap is how long a stored report is left as it is, if only details differ and not its destinations or their
	// states.
	reportDetailGap = time.Minute
)

// sizedReport is a report with an upper bound on its stored size. With no destinations, it stands for there being none.
type sizedReport struct {
	dlq.Report
	bytes int
}

// storedReport is what the reference topic holds of one partition's report.
type storedReport struct {
	last      dlq.Report
	inherited bool // an earlier owner's report is still stored, though no reader believes it
	writing   bool
	writtenAt time.Time
}

// reportBudget limits the bytes of reports that an instance writes. Its zero value has spent nothing.
type reportBudget struct {
	spent float64 // bytes
	at    time.Time
}

// storeReports writes the reports that are out of date, the oldest first, as far as the allowance goes.
func (l *Loop) storeReports(troubled []dispatch.DestinationStatus, now time.Time) {
	wanted := buildReports(troubled)
	var outdated []*ownedPartition
	for _, p := range l.partitions {
		report := wanted[p.core]
		if !p.report.writing && !p.owner.Ended() && !p.owner.Draining() && p.report.outdatedBy(&report.Report, now) {
			outdated = append(outdated, p)
		}
	}
	slices.SortFunc(outdated, func(a, b *ownedPartition) int { return a.report.writtenAt.Compare(b.report.writtenAt) })
	affordable := true
	for _, p := range outdated {
		report := wanted[p.core]
		if len(report.Destinations) == 0 { // a removal is small, and there is at most one for each write
			p.startReport(nil, now)
			continue
		}
		if affordable { // stop at the first that does not fit, or small reports would starve a large one
			affordable = l.reports.destinations.budget.spend(report.bytes, now)
		}
		if affordable {
			report.At = dlq.TimeOf(now)
			p.startReport(&report.Report, now)
		}
	}
}

func (p *ownedPartition) startReport(report *dlq.Report, now time.Time) {
	p.report = storedReport{writing: true, writtenAt: now}
	if report != nil {
		p.report.last = *report
	}
	p.owner.StartReport(report, func() { p.report.writing = false })
}

// buildReports gives each partition the first of its troubled destinations that fit, and counts the rest.
func buildReports(troubled []dispatch.DestinationStatus) map[*core.Partition]sizedReport {
	const envelopeBytes = 512 // the key, the header and the report's other members
	reports := map[*core.Partition]sizedReport{}
	for i := range troubled {
		condition := troubled[i].DestinationCondition
		condition.Cause = dlq.ErrorLine(condition.Cause)
		size := conditionBytes(&condition)
		for _, p := range troubled[i].Partitions {
			report := reports[p]
			report.bytes = max(report.bytes, envelopeBytes)
			if report.More > 0 || report.bytes+size > maxReportBytes {
				report.More++
			} else {
				report.Destinations = append(report.Destinations, condition)
				report.bytes += size
			}
			reports[p] = report
		}
	}
	return reports
}

// conditionBytes is at least the length of c's JSON.
func conditionBytes(c *dlq.DestinationCondition) int {
	const escapeBytes = len(`\u0000`)
	size := len(`{"name":"","state":"","since":"2006-01-02T15:04:05.000Z","cause":""},`) + len(c.State)
	for _, text := range []string{c.Name, c.Cause} {
		for _, r := range text {
			if r < ' ' || r > '~' || r == '"' || r == '\\' {
				size += escapeBytes
			} else {
				size++
			}
		}
	}
	return size
}

func (s *storedReport) outdatedBy(wanted *dlq.Report, now time.Time) bool {
	sameState := func(a, b dlq.DestinationCondition) bool { return a.Name == b.Name && a.State == b.State }
	if s.inherited || !slices.EqualFunc(s.last.Destinations, wanted.Destinations, sameState) || (s.last.More == 0) != (wanted.More == 0) {
		return true
	}
	sameDetails := s.last.More == wanted.More && slices.Equal(s.last.Destinations, wanted.Destinations)
	return !sameDetails && now.Sub(s.writtenAt) >= reportDetailGap
}

// spend takes bytes from the allowance, or reports false if it lacks them.
func (b *reportBudget) spend(bytes int, now time.Time) bool {
	b.spent = max(b.spent-now.Sub(b.at).Seconds()*reportBytesPerSec, 0)
	b.at = now
	if b.spent+float64(bytes) > reportBurstBytes {
		return false
	}
	b.spent += float64(bytes)
	return true
}
