package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/demo"
	"reseek/cmd/reseek/internal/logging"
	"reseek/config"
)

func newDemoCommand() *cobra.Command {
	var (
		port, consolePort uint16
		duration          time.Duration
		logs              bool
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch reseek work, with nothing to set up",
		Long: `Run reseek between an embedded Kafka broker and a flaky endpoint. It shows a
tenant that is down beside two that go on, and then tells what happens to each
of some sample orders. It also serves the console, with failed payments to
find, edit and redrive.

The records stay in memory and on 127.0.0.1. RESEEK_ variables are ignored.`,
		Example: `  reseek demo
  reseek demo --for 20s
  reseek demo --port 29092`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// The log would repeat the narration, and a fatal error is returned anyway.
			log := slog.New(slog.DiscardHandler)
			if logs {
				log = logging.New(cmd.ErrOrStderr(), config.Log{Level: config.LogInfo, Format: config.LogAuto})
			}
			ctx := untilSignal(cmd.Context(), log)
			if cmd.Flags().Changed("for") {
				if duration <= 0 {
					return errors.New("--for must be more than zero, as in --for 20s")
				}
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, duration)
				defer cancel()
			}
			opts := demo.Options{BrokerPort: port, ConsolePorts: []uint16{consolePort}, Version: version(), Out: cmd.OutOrStdout(), Log: log}
			if !cmd.Flags().Changed("console-port") {
				opts.ConsolePorts = append(opts.ConsolePorts, 0)
			}
			return failed(demo.Run(ctx, opts))
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 19092, "the broker's `PORT`; 0 picks a free one")
	cmd.Flags().Uint16Var(&consolePort, "console-port", 18480, "the console's `PORT`, if it is free")
	cmd.Flags().DurationVar(&duration, "for", 0, "stop after this `DURATION`, such as 20s (default: until Ctrl-C)")
	cmd.Flags().BoolVar(&logs, "logs", false, "also write the connector's log to stderr")
	return cmd
}
