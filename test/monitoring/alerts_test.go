package monitoring

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

const (
	alertsFile     = "../../docs/monitoring/alerts.yml"
	dashboardFile  = "../../docs/monitoring/dashboard.json"
	monitoringPage = "../../docs/monitoring.md"
)

func monitoringText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func dashboardQueries(t *testing.T) (queries []string) {
	t.Helper()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(monitoringText(t, dashboardFile)), &dashboard); err != nil {
		t.Fatal(err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	return queries
}

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs promtool, which comes with Prometheus")
	}
	cmd := exec.CommandContext(t.Context(), "promtool", args...)
	cmd.Stdin = strings.NewReader(stdin)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, output)
	}
}

func TestMonitoringUsesWhatTheBinaryServes(t *testing.T) {
	page := everyMetric(t)
	series := strings.Split(page, "\n")
	selector := regexp.MustCompile(`\b((?:reseek|process|go)_\w+)(\{[^}]*\})?`)
	matcher := regexp.MustCompile(`(\w+)(?:=~|!~|!=|=)"([^"]*)"`)
	served := func(name, label string) bool {
		return slices.ContainsFunc(series, func(line string) bool {
			return (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) && strings.Contains(line, label)
		})
	}
	for file, text := range map[string]string{
		alertsFile: monitoringText(t, alertsFile), dashboardFile: strings.ReplaceAll(monitoringText(t, dashboardFile), `\"`, `"`),
	} {
		uses := selector.FindAllStringSubmatch(text, -1)
		if len(uses) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, use := range uses {
			if !served(use[1], "") {
				t.Errorf("%s uses %s, which is not served", file, use[1])
			}
			for _, m := range matcher.FindAllStringSubmatch(use[2], -1) {
				for value := range strings.SplitSeq(m[2], "|") {
					if variable := strings.HasPrefix(value, "$"); !variable && !served(use[1], fmt.Sprintf("%s=%q", m[1], value)) {
						t.Errorf("%s uses %s, which has no %s %q", file, use[1], m[1], value)
					}
				}
			}
		}
	}

	names := func(pattern, text string) (found []string) {
		for _, m := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(text, -1) {
			found = append(found, m[1])
		}
		return slices.Sorted(slices.Values(found))
	}
	docs := monitoringText(t, monitoringPage)
	expect.Equal(t, "documented metrics", names("^\\| `(reseek_\\w+)`", docs), names(`^# TYPE (reseek_\w+)`, page))
	expect.Equal(t, "documented alerts", names("^\\| `(Reseek\\w+)`", docs), names(`alert: (\w+)`, monitoringText(t, alertsFile)))
}

func TestMonitoringMetricsPassPromtool(t *testing.T) {
	promtool(t, everyMetric(t), "check", "metrics")
}

func TestMonitoringAlertsPassPromtool(t *testing.T) {
	promtool(t, "", "check", "rules", alertsFile)
	promtool(t, "", "test", "rules", "../testdata/alerts_test.yml")
}

func TestMonitoringDashboardQueriesPassPromtool(t *testing.T) {
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range dashboardQueries(t) {
		if strings.Contains(query, "reseek_") && !strings.Contains(query, "by (namespace, connector") {
			t.Errorf("this query does not tell connectors apart: %s", query)
		}
		rules += fmt.Sprintf("  - record: query%d\n    expr: %q\n", i, strings.ReplaceAll(query, "$__rate_interval", "5m"))
	}
	if !strings.Contains(rules, "reseek_") {
		t.Fatal("the dashboard has no query")
	}
	promtool(t, "", "check", "rules", scenario.WriteFile(t, "dashboard.yml", rules))
}
