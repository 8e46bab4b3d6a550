package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"os/user"
	"syscall"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/logging"
	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/terminal"
	"reseek/config"
	"reseek/dlq"
)

// newOperatorCommands returns the commands that look at, and act on, what a connector keeps in Kafka.
func newOperatorCommands() []*cobra.Command {
	return []*cobra.Command{
		newStatusCommand(), newDestinationsCommand(), newOutcomesCommand(), newRefsCommand(), newDLQCommand(), newReplayCommand(),
		newOffsetsCommand(), newPauseCommand(), newResumeCommand(),
	}
}

// withSubcommands makes a mistyped subcommand bad usage, where cobra would print the help and exit 0.
func withSubcommands(parent *cobra.Command, children ...*cobra.Command) *cobra.Command {
	parent.AddCommand(children...)
	parent.SuggestionsMinimumDistance = 2
	parent.FParseErrWhitelist.UnknownFlags = true // they are the subcommand's, and not the mistake
	parent.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("a subcommand is missing")
		}
		if like := cmd.SuggestionsFor(args[0]); len(like) > 0 {
			return fmt.Errorf("unknown command %q; did you mean %s?", args[0], like[0])
		}
		return fmt.Errorf("unknown command %q", args[0])
	}
	return parent
}

// operatorFlags are those of every operator command.
type operatorFlags struct {
	path, connector string
	json            bool
}

func (f *operatorFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	addConfigFlag(cmd, &f.path)
	cmd.Flags().StringVar(&f.connector, "connector", "", "the connector's `NAME`, if the config has several")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object per line")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("connector",
		func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
			if cfg, err := loadConfig(f.path, "", config.NoSecrets); err == nil {
				for _, settings := range cfg.Connectors {
					names = append(names, settings.Name)
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		}))
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
}

// invocation is one run of an operator command.
type invocation struct {
	*cobra.Command
	json      bool
	progress  *display.Progress
	operators []*operate.Operator
}

// withOperator runs do for the one connector that is meant.
func (f *operatorFlags) withOperator(cmd *cobra.Command, do func(context.Context, *invocation, *operate.Operator) error) error {
	return f.withOperators(cmd, func(ctx context.Context, in *invocation) error {
		if len(in.operators) > 1 {
			return usageError{fmt.Errorf("the config has %d connectors; name one, as in --connector %s",
				len(in.operators), in.operators[0].Settings().Name)}
		}
		return do(ctx, in, in.operators[0])
	})
}

// usageError is bad usage that shows only once a command is under way.
type usageError struct{ error }

// withOperators runs do for the named connector or else all, and gives its error the status of a failure.
func (f *operatorFlags) withOperators(cmd *cobra.Command, do func(context.Context, *invocation) error) error {
	if f.connector == "" && cmd.Flags().Changed("connector") {
		return errors.New("--connector is empty; give a name")
	}
	cfg, err := loadConfig(f.path, f.connector, config.KafkaSecrets)
	if err != nil {
		return badConfig(err)
	}
	chosen, err := chooseConnectors(cfg, f.connector)
	if err != nil {
		return err
	}
	cluster, err := dlq.Connect(cfg.Kafka)
	if err != nil {
		return failed(err)
	}
	defer cluster.Close()
	in := &invocation{Command: cmd, json: f.json, progress: display.NewProgress(cmd.ErrOrStderr())}
	// On a terminal, the printed result says all that the log would.
	log := slog.New(slog.DiscardHandler)
	if !terminal.Is(cmd.ErrOrStderr()) {
		log = logging.New(cmd.ErrOrStderr(), cfg.Log)
	}
	for _, settings := range chosen {
		if d := &settings.Destinations; d.File != "" && d.Table() == nil {
			in.remark("reseek: the table %s cannot be loaded, so its rows are not known here; reseek check --offline says why", d.File)
		}
		o := operate.New(cluster, cfg, settings, whoAmI(), log)
		defer o.Close()
		in.operators = append(in.operators, o)
	}

	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process
	err = do(ctx, in)
	switch {
	case err == nil, errors.As(err, new(exitError)), errors.As(err, new(usageError)):
		return err
	case ctx.Err() != nil:
		return failed(errors.New("interrupted"))
	default:
		return failed(errors.New(display.Lines(err.Error())))
	}
}

// whoAmI is the name under which changes are stored. It is only for people to read: Kafka's ACLs decide who may act.
func whoAmI() string {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return cmp.Or(name, "unknown") + "@" + cmp.Or(host, "unknown")
}

// remark tells a person something that is not part of the result.
func (in *invocation) remark(format string, args ...any) {
	in.PrintErrln(display.Line(fmt.Sprintf(format, args...)))
}

// columns returns the width to fit results in, or 0 if they do not go to a terminal.
func (in *invocation) columns() int {
	columns, _ := display.Size(in.OutOrStdout())
	return columns
}
