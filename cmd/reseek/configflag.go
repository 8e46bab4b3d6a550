package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"reseek/config"
)

// configFlag is -c. It counts its uses, because only the last is read and people expect all to be.
type configFlag struct {
	path  *string
	given int
}

func (f *configFlag) String() string { return *f.path }
func (f *configFlag) Type() string   { return "string" }

func (f *configFlag) Set(path string) error {
	*f.path = path
	f.given++
	return nil
}

func addConfigFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().VarP(&configFlag{path: path}, "config", "c", "read settings from `PATH`: a .yaml, .json or .toml file, or a folder of them")
	cobra.CheckErr(cmd.MarkFlagFilename("config", "yaml", "yml", "json", "toml"))
}

// repeatedConfigWarning returns "" unless the command was given -c more than once.
func repeatedConfigWarning(cmd *cobra.Command) string {
	flag := cmd.Flags().Lookup("config")
	if flag == nil {
		return ""
	}
	if f, ok := flag.Value.(*configFlag); ok && f.given > 1 {
		return fmt.Sprintf("-c is given %d times, and only the last, %s, is read; to read several files, put them in one folder and name that", f.given, *f.path)
	}
	return ""
}

// loadConfig loads what a command needs of the file or folder at path and of the process's variables.
func loadConfig(path, only string, secrets config.SecretScope) (*config.Config, error) {
	return config.LoadWith(config.Options{Path: path, Environ: os.Environ(), Connector: only, Secrets: secrets})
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
