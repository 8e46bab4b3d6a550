// Command reseek delivers Kafka records to an HTTP endpoint and retries failures by reference.
//
// Each command has a file, which reads its flags and prints its result. The work is done under internal:
// run.go starts package fleet, and the commands for operators call package operate. operator.go has what those share.
package main

import (
	"io"
	"log"
	"os"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
)

func main() {
	// net/http prints a target's stray bytes here, and they may echo a record.
	log.SetOutput(io.Discard)
	cmd, err := newRootCommand().ExecuteC()
	os.Exit(reportError(cmd, err))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reseek",
		Short: "Deliver Kafka records to an HTTP endpoint",
		Long: `reseek delivers Kafka records to an HTTP endpoint. A record that fails leaves a
small reference in a compacted topic and is retried from there, so it holds up
only its own key.

Exit status: 0 done, 1 failed, 2 bad usage or config.`,
		Example: `  # Watch it work, with nothing to set up
  reseek demo

  # Deliver records until stopped
  reseek run -c reseek.yaml`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			if warning := repeatedConfigWarning(cmd); warning != "" {
				cmd.PrintErrln("reseek: " + display.Line(warning))
			}
		},
	}
	root.SetVersionTemplate("reseek {{.Version}}\n")
	root.SetHelpCommand(newHelpCommand())
	root.AddCommand(newRunCommand(), newCheckCommand(), newConfigCommand(), newHealthCommand(), newImportCommand())
	root.AddCommand(newDemoCommand(), newVersionCommand(), newCompletionCommand())
	root.AddCommand(newOperatorCommands()...)
	return root
}
