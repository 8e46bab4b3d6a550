package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/check"
	"reseek/config"
	"reseek/dlq"
)

// checkRequest is what the command line asks of check.
type checkRequest struct {
	path, only, principal, destination string
	topics, acls, sample, json         bool
	offline, noSecrets                 bool
	id                                 *dlq.ID // of the sample
}

func newCheckCommand() *cobra.Command {
	var r checkRequest
	cmd := &cobra.Command{
		Use:   "check [--sample [ID]]",
		Short: "Test the config, Kafka and the targets",
		Long: `Test what goes wrong on a first deployment, and name each remedy: the config, the
brokers and the addresses they advertise, permissions, topics and their settings,
size limits, retention against the retry schedule, and the connection to the target,
or to that of each row in a table of destinations.

It delivers nothing and writes nothing. Topics that run can create may be missing.
The exit status is 1 if a check fails; a warning does not change it.

--offline checks only the config, its tables and its secrets, and uses no network.
With --no-secrets it does not need those either, as in CI.

--print-topics, --print-acls and --sample print their own output, and run no checks.`,
		Example: `  reseek check -c reseek.yaml

  # In CI, with no broker and no secrets
  reseek check -c conf.d --offline --no-secrets

  # One row of the table of destinations, without Kafka
  reseek check -c reseek.yaml --destination acme

  # What an administrator must create where reseek may not
  reseek check -c reseek.yaml --print-topics --print-acls

  # The request that a recent record, or a given one, would become
  reseek check -c reseek.yaml --sample
  reseek check -c reseek.yaml --sample orders/1/51`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := r.validate(cmd, args); err != nil {
				return err
			}
			secrets := config.AllSecrets
			if r.noSecrets {
				secrets = config.NoSecrets
			}
			cfg, err := loadConfig(r.path, r.only, secrets)
			if err != nil {
				return badConfig(err)
			}
			chosen, err := chooseConnectors(cfg, r.only)
			if err != nil {
				return err
			}
			if r.id != nil {
				topic := r.id.Partition.Topic
				chosen = slices.DeleteFunc(chosen, func(c *config.Connector) bool { return !cfg.Reads(c, topic) })
				if len(chosen) == 0 {
					return fmt.Errorf("no chosen connector reads topic %q; correct the ID or --connector", topic)
				}
			}
			if r.destination != "" {
				chosen = slices.DeleteFunc(chosen, func(c *config.Connector) bool { return c.Destinations.By == "" })
				if len(chosen) == 0 {
					return errors.New("no chosen connector has destinations.by; leave --destination out, or correct --connector")
				}
			}
			if r.topics || r.acls || r.sample {
				return failed(r.print(cmd.Context(), cmd.OutOrStdout(), cfg, chosen))
			}
			return failed(r.run(cmd.Context(), cmd.OutOrStdout(), cfg, chosen))
		},
	}
	flags := cmd.Flags()
	addConfigFlag(cmd, &r.path)
	flags.StringVar(&r.only, "connector", "", "check only the connector with this `NAME`")
	flags.StringVar(&r.destination, "destination", "", "test only the destination with this `NAME`")
	flags.BoolVar(&r.offline, "offline", false, "check only the config, and use no network")
	flags.BoolVar(&r.noSecrets, "no-secrets", false, "with --offline, read no secret's file, and let secrets be missing")
	flags.BoolVar(&r.json, "json", false, "print each finding as a line of JSON")
	flags.BoolVar(&r.topics, "print-topics", false, "print the commands that create reseek's own topics")
	flags.BoolVar(&r.acls, "print-acls", false, "print the commands that grant the permissions reseek needs")
	flags.StringVar(&r.principal, "principal", "User:ANONYMOUS", "the `PRINCIPAL` that --print-acls grants them to")
	flags.BoolVar(&r.sample, "sample", false, "print the request that a real record would become, with secrets hidden")
	return cmd
}

func (r *checkRequest) validate(cmd *cobra.Command, args []string) error {
	switch {
	case r.only == "" && cmd.Flags().Changed("connector"):
		return errors.New("--connector is empty; give a name, or leave it out to check them all")
	case r.destination == "" && cmd.Flags().Changed("destination"):
		return errors.New("--destination is empty; give a name, or leave it out to check everything")
	case r.noSecrets && !r.offline:
		return errors.New("--no-secrets goes with --offline, since the other checks log in")
	case r.offline && (r.topics || r.acls || r.sample || r.destination != ""):
		return errors.New("--offline checks only the config; leave it out with --destination, --print-topics, --print-acls and --sample")
	case r.destination != "" && (r.topics || r.acls || r.sample):
		return errors.New("--destination is for the checks; leave it out with --print-topics, --print-acls and --sample")
	case r.sample && (r.topics || r.acls):
		return errors.New("--sample would put a record among commands for a shell; use it on its own")
	case r.json && (r.topics || r.acls || r.sample):
		return errors.New("--json is for the checks; leave it out with --print-topics, --print-acls and --sample")
	case !strings.Contains(r.principal, ":") || !r.acls && cmd.Flags().Changed("principal"):
		return errors.New("--principal goes with --print-acls, and is written like User:reseek")
	case len(args) > 1 || len(args) == 1 && !r.sample:
		return fmt.Errorf("unexpected argument %q; name a config file with -c, or one record after --sample", args[len(args)-1])
	case len(args) == 1:
		id, err := dlq.ParseID(args[0])
		r.id = &id
		return err
	}
	return nil
}

func (r *checkRequest) run(ctx context.Context, w io.Writer, cfg *config.Config, chosen []*config.Connector) error {
	var (
		counts   = map[check.Level]int{}
		heading  string
		writeErr error
	)
	emit := func(f check.Finding) {
		counts[f.Level]++
		if r.json {
			writeErr = cmp.Or(writeErr, json.NewEncoder(w).Encode(f))
			return
		}
		if f.Connector != heading {
			heading = f.Connector
			fmt.Fprintf(w, "\nconnector %s\n", heading)
		}
		_, err := fmt.Fprintf(w, "%-4s  %-11s  %s\n", strings.ToUpper(string(f.Level)), f.Check, f.Text)
		writeErr = cmp.Or(writeErr, err)
	}
	var err error
	switch {
	case r.offline:
		check.RunOffline(cfg, chosen, !r.noSecrets, emit)
	case r.destination != "":
		check.RunDestination(ctx, chosen, r.destination, emit)
	default:
		check.WarnOfConfig(cfg, emit)
		err = check.Run(ctx, cfg, chosen, emit)
	}
	if err == nil && counts[check.Fail] > 0 {
		err = fmt.Errorf("%d of %d checks failed", counts[check.Fail], counts[check.Fail]+counts[check.Warn]+counts[check.OK])
	}
	return cmp.Or(err, writeErr)
}

func (r *checkRequest) print(ctx context.Context, w io.Writer, cfg *config.Config, chosen []*config.Connector) error {
	cluster, err := dlq.Connect(cfg.Kafka) // which dials nothing for --print-acls
	if err != nil {
		return err
	}
	defer cluster.Close()
	var problems []error
	for _, settings := range chosen {
		if r.topics {
			if err := check.PrintTopics(ctx, w, cluster, cfg, settings); err != nil {
				return err
			}
		}
		if r.acls {
			problems = append(problems, check.PrintACLs(w, cfg, settings, r.principal))
		}
		if r.sample {
			problems = append(problems, check.PrintSample(ctx, w, cluster, cfg, settings, r.id))
		}
	}
	return errors.Join(problems...)
}
