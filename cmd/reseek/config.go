package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"reseek/config"
)

func addConfigFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "config", "c", "", "read settings from `FILE` (.yaml, .json or .toml)")
	cobra.CheckErr(cmd.MarkFlagFilename("config", "yaml", "yml", "json", "toml"))
}

// chooseConnectors returns the connector named only, or all if only is empty. It leaves
// cfg whole, since a topic pattern must skip the topics of connectors that run elsewhere too.
func chooseConnectors(cfg *config.Config, only string) ([]*config.Connector, error) {
	var (
		chosen []*config.Connector
		names  []string
	)
	for i, settings := range cfg.Connectors {
		names = append(names, settings.Name)
		if only == "" || only == settings.Name {
			chosen = append(chosen, &cfg.Connectors[i])
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no connector is named %q; the config has %s", only, strings.Join(names, ", "))
	}
	return chosen, nil
}
