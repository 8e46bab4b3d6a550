package scenario

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// Check runs reseek check with the scenario's config.
func (s *Scenario) Check(args ...string) Result {
	s.tb.Helper()
	return Reseek(s.tb, nil, append([]string{"check", "-c", s.Sidecar.Config()}, args...)...)
}

// ExpectFindings requires an exit status, and for each pattern a line of output that begins with a match.
// Columns are matched as one space apart.
func (r Result) ExpectFindings(tb testing.TB, status int, patterns ...string) {
	tb.Helper()
	text := regexp.MustCompile(` +`).ReplaceAllString(r.Stdout, " ")
	var missing []string
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(text) {
			missing = append(missing, pattern)
		}
	}
	if r.Status != status || len(missing) > 0 {
		tb.Errorf("exit status %d, want %d; no line for %q:\n%s%s", r.Status, status, missing, r.Stdout, r.Stderr)
	}
}

// PrintedCommands runs check with a flag that prints commands, and returns the values of each command's options.
func (s *Scenario) PrintedCommands(flag string) (commands []map[string][]string) {
	s.tb.Helper()
	got := s.Check(flag)
	if got.Status != 0 {
		s.tb.Fatalf("%s gave %+v", flag, got)
	}
	for line := range strings.Lines(got.Stdout) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		options := map[string][]string{}
		words := strings.Fields(line)
		for i, word := range words[1:] {
			options[words[i]] = append(options[words[i]], word)
		}
		commands = append(commands, options)
	}
	return commands
}

// CreatePrintedTopics does as an administrator would with the output of check --print-topics.
func (s *Scenario) CreatePrintedTopics() {
	s.tb.Helper()
	for _, options := range s.PrintedCommands("--print-topics") {
		partitions, err := strconv.Atoi(options["--partitions"][0])
		s.Must(err)
		config := map[string]string{}
		for _, setting := range options["--config"] {
			name, value, _ := strings.Cut(setting, "=")
			config[name] = value
		}
		s.CreateTopic(options["--topic"][0], int32(partitions), config)
	}
}
