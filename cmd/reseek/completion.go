package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func newCompletionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion " + strings.Join(shells, "|"),
		Short: "Print a shell completion script",
		Example: `  source <(reseek completion bash)
  reseek completion zsh > "${fpath[1]}/_reseek"
  reseek completion fish > ~/.config/fish/completions/reseek.fish`,
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			root, out := cmd.Root(), cmd.OutOrStdout()
			switch strings.Join(args, " ") {
			case "bash":
				return failed(root.GenBashCompletionV2(out, true))
			case "zsh":
				return failed(root.GenZshCompletion(out))
			case "fish":
				return failed(root.GenFishCompletion(out, true))
			case "powershell":
				return failed(root.GenPowerShellCompletionWithDesc(out))
			default:
				return fmt.Errorf("name one shell: %s", strings.Join(shells, ", "))
			}
		},
	}
}
