package main

import (
	"strings"
	"testing"
)

func TestUsage(t *testing.T) {
	valid := []string{
		"RESEEK_KAFKA__BROKERS=127.0.0.1:1", "RESEEK_ADMIN__LISTEN=off",
		"RESEEK_CONNECTORS__ORDERS__TOPICS=orders", "RESEEK_CONNECTORS__ORDERS__HTTP__URL=http://127.0.0.1:1",
	}
	for _, tc := range []struct {
		args   string
		env    []string
		status int
		want   string // on stdout for status 0, and otherwise on stderr
	}{
		{"", nil, exitDone, "reseek demo"},
		{"help run", nil, exitDone, "reseek run -c reseek.yaml"},
		{"version", []string{"RESEEK_NONSENSE__X=1"}, exitDone, "reseek "},
		{"completion bash", nil, exitDone, "bash completion"},
		{"completion zsh", nil, exitDone, "#compdef reseek"},
		{"completion fish", nil, exitDone, "fish completion"},
		{"completion powershell", nil, exitDone, "powershell completion"},
		{"completion", nil, exitUsage, "name one shell: bash"},
		{"completion csh", nil, exitUsage, "name one shell: bash"},
		{"rnu", nil, exitUsage, "Did you mean this?\n\trun"},
		{"help nonsense", nil, exitUsage, "unknown command"},
		{"version extra", nil, exitUsage, "reseek version --help"},
		{"run --nonsense", nil, exitUsage, "reseek run --help"},
		{"run reseek.yaml", nil, exitUsage, "with -c"},
		{"run", nil, exitUsage, "RESEEK_KAFKA__BROKERS"},
		{"run -c missing.yaml", nil, exitUsage, "missing.yaml"},
		{"-c missing.yaml run", nil, exitUsage, "missing.yaml"},
		{"run --connector refunds", valid, exitUsage, "the config has orders"},
		{"run --connector=", valid, exitUsage, "--connector is empty"},
		{"demo --for 20", nil, exitUsage, "missing unit"},
		{"demo --for -1s", nil, exitUsage, "more than zero"},
		{"demo --port 70000", nil, exitUsage, "out of range"},
	} {
		t.Run(tc.args, func(t *testing.T) {
			p := start(t, tc.env, strings.Fields(tc.args)...)
			p.awaitExit(tc.status)
			used, unused := p.stdout.String(), p.stderr.String()
			if tc.status != exitDone {
				used, unused = unused, used
			}
			if !strings.Contains(used, tc.want) || unused != "" {
				t.Errorf("want %q on one stream and nothing on the other", tc.want)
			}
		})
	}
}
