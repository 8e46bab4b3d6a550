// Package check tests what a connector needs from Kafka and from its target. It delivers nothing and writes nothing.
//
// Start with Run, in check.go, which lists the checks in order. Most of them read a survey (survey.go), which holds what
// Kafka says about one connector. Functions named check… gather facts, and those named assess… only turn facts into
// findings. sample.go and print.go serve --sample, --print-topics and --print-acls.
package check

import (
	"context"
	"fmt"
	"strings"
	"time"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
	"reseek/dlq"
)

// timeout bounds each question put to a broker or a target.
const timeout = 10 * time.Second

// Level says how much a finding matters.
type Level string

// The levels of a finding.
const (
	OK   Level = "ok"
	Warn Level = "warn" // reseek runs, at a risk
	Fail Level = "fail"
)

// Finding is the result of one check. Unless it is OK, its text ends with the remedy.
type Finding struct {
	Level     Level  `json:"level"`
	Connector string `json:"connector,omitzero"` // empty if it concerns them all
	Check     string `json:"check"`
	Text      string `json:"text"`
}

// Run checks the chosen connectors, and passes on each finding as it is made.
func Run(ctx context.Context, cfg *config.Config, chosen []*config.Connector, emit func(Finding)) error {
	cluster, err := dlq.Connect(cfg.Kafka)
	if err != nil {
		return err
	}
	defer cluster.Close()
	findings, usable := checkBrokers(ctx, cluster, cfg.Kafka.Connection)
	reporter{emit: emit}.report("brokers", findings)
	// Connect again with only the addresses that work. A client keeps retrying a dead one, which would fail other checks.
	if usable != nil {
		kafka := cfg.Kafka
		kafka.Brokers = usable
		cluster, err = dlq.Connect(kafka)
		if err != nil {
			return err
		}
		defer cluster.Close()
	}

	for _, settings := range chosen {
		r := reporter{connector: settings.Name, emit: emit}
		var source *survey
		if usable == nil {
			r.report("kafka", oneFinding(Warn, "topics and permissions were not checked; cure the brokers first"))
		} else {
			source = r.checkSourceCluster(ctx, cluster, cfg, settings)
		}
		r.report("registry", checkRegistry(ctx, settings))
		if settings.Kafka.IsSet() {
			r.report("target", checkKafkaTarget(ctx, cfg, settings, source))
		} else if settings.Destinations.Table().UsesConnectorTarget() {
			r.report("target", checkTarget(ctx, settings))
		}
		if table := settings.Destinations.Table(); table != nil {
			r.report("table", oneFinding(OK, "%s has %s, on %s", settings.Destinations.File, display.Count(table.Len(), "row"), display.Count(table.Hosts(), "host")))
			r.report("rows", checkRows(ctx, settings))
		}
	}
	return nil
}

// reporter labels findings with their connector and their check, and passes them on.
type reporter struct {
	connector string // empty for findings that concern every connector
	emit      func(Finding)
}

func (r reporter) report(check string, findings []Finding) {
	for _, f := range findings {
		f.Connector = r.connector
		f.Check = check
		r.emit(f)
	}
}

// checkSourceCluster checks a connector's topics and group. It returns the survey, or nil if none could be taken.
func (r reporter) checkSourceCluster(ctx context.Context, cluster *dlq.Cluster, cfg *config.Config, settings *config.Connector) *survey {
	s, err := takeSurvey(ctx, cluster, cfg, settings)
	if err != nil {
		r.report("kafka", oneFinding(Fail, "%v", err))
		return nil
	}
	s.surveyGroup(ctx)
	r.report("sources", s.checkSources())
	r.report("permissions", s.checkPermissions())
	r.report("group", s.checkGroup())
	r.report("topics", s.checkOwnTopics(ctx))
	r.report("sizes", s.checkOwnSizes())
	r.report("retention", s.checkSourceRetention())
	r.report("backlogs", s.checkBacklogs(ctx))
	r.report("batches", s.checkBatches(ctx))
	return s
}

// RunDestination tests one destination of each chosen connector, and nothing of Kafka.
func RunDestination(ctx context.Context, chosen []*config.Connector, name string, emit func(Finding)) {
	for _, settings := range chosen {
		r := reporter{connector: settings.Name, emit: emit}
		r.report("rows", checkOneDestination(ctx, settings, name))
	}
}

func finding(level Level, format string, args ...any) Finding {
	return Finding{Level: level, Text: fmt.Sprintf(format, args...)}
}

func oneFinding(level Level, format string, args ...any) []Finding {
	return []Finding{finding(level, format, args...)}
}

// orOK returns problems if there are any, and otherwise one OK finding with the given text.
func orOK(problems []Finding, format string, args ...any) []Finding {
	if len(problems) > 0 {
		return problems
	}
	return oneFinding(OK, format, args...)
}

// listSome lists the first few names, since a pattern can match thousands.
func listSome(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
