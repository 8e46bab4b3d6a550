package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// sourceCommit stands in where the Go tool sees no repository. git archive fills it in, as
// .gitattributes asks, and the Dockerfile can set it through the linker.
var sourceCommit = "$Format:%H$"

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version and the commit",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "reseek %s %s %s/%s commit %s\n",
				version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, commit())
			return failed(err)
		},
	}
}

// version is what the Go tool derived from the checkout's tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return fmt.Sprintf("devel-%.12s", commit())
}

func commit() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	if strings.HasPrefix(sourceCommit, "$") {
		return "unknown"
	}
	return sourceCommit
}
