package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
)

func newConfigCommand() *cobra.Command {
	var (
		path, only   string
		json, schema bool
	)
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Print the settings in force, and where each comes from",
		Long: `Print the settings that run would use, each with its source: a file and line, a
variable, or built-in. It reads the files and variables, and asks no running instance.

Secrets are hidden, as are URLs, headers' values and mapping expressions. It needs
no secret, and shows the path of one that comes from a file.

--schema prints a JSON Schema of a config file, for editors and CI.`,
		Example: `  reseek config -c conf.d --connector orders
  reseek config -c conf.d | grep -v built-in
  reseek config --schema > reseek.schema.json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if schema {
				return failed(printSchema(cmd.OutOrStdout()))
			}
			if only == "" && cmd.Flags().Changed("connector") {
				return errors.New("--connector is empty; give a name, or leave it out to print them all")
			}
			cfg, err := loadConfig(path, only, config.NoSecrets)
			if err != nil {
				return badConfig(err)
			}
			chosen, err := chooseConnectors(cfg, only)
			if err != nil {
				return err
			}
			for _, line := range cfg.Unchecked() {
				cmd.PrintErrln("reseek: run will need what is missing here: " + display.Line(line))
			}
			settings := cfg.Settings(nil)
			for _, c := range chosen {
				settings = append(settings, cfg.Settings(c)...)
			}
			if json {
				return failed(printSettingsAsJSON(cmd.OutOrStdout(), settings))
			}
			return failed(printSettings(cmd.OutOrStdout(), settings))
		},
	}
	addConfigFlag(cmd, &path)
	cmd.Flags().StringVar(&only, "connector", "", "print only the connector with this `NAME`, and what is outside connectors")
	cmd.Flags().BoolVar(&json, "json", false, "print one JSON object per line")
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of a config file")
	return cmd
}

func printSchema(w io.Writer) error {
	schema, err := config.JSONSchema()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s\n", schema)
	return err
}

func printSettingsAsJSON(w io.Writer, settings []config.Setting) error {
	for _, s := range settings {
		if err := display.JSON(w, s); err != nil {
			return err
		}
	}
	return nil
}

func printSettings(w io.Writer, settings []config.Setting) error {
	table := display.NewTable(w, 0, "SETTING", "VALUE", "SOURCE")
	for _, s := range settings {
		if s.Connector != "" {
			s.Key = "connectors." + s.Connector + "." + s.Key
		}
		if s.FromDefaults {
			s.Source += " (defaults)"
		}
		if s.Value == "" || s.Value != strings.TrimSpace(s.Value) {
			s.Value = strconv.Quote(s.Value)
		}
		if err := table.Row(s.Key, s.Value, s.Source); err != nil {
			return err
		}
	}
	return table.Flush()
}
