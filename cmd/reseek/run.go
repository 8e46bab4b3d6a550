package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/admin"
	"reseek/cmd/reseek/internal/fleet"
	"reseek/cmd/reseek/internal/logging"
	"reseek/cmd/reseek/internal/memory"
	"reseek/cmd/reseek/internal/metrics"
	"reseek/cmd/reseek/internal/spanexport"
	"reseek/config"
)

// runRequest is what the command line asks of run.
type runRequest struct {
	path, only string
	watch      bool
}

func newRunCommand() *cobra.Command {
	var r runRequest
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Deliver records until stopped",
		Long: `Run every configured connector until SIGTERM or SIGINT, then let the requests in
flight finish and exit 0. A second signal exits at once, with status 1.

A connector that fails does not stop the others, and the admin server can restart
it. When all have failed, the exit status is 1.

SIGHUP reloads the config, as --watch does when its files change. Only the connectors
whose settings differ are drained and restarted. An invalid config changes nothing.

Settings come from the config file or folder, then from RESEEK_ variables, with __
between levels. Either alone is enough. The least that a file needs:

  kafka:
    brokers: [localhost:9092]
  connectors:
    orders:
      topics: [orders]
      http:
        url: http://localhost:8080/orders`,
		Example: `  reseek run -c reseek.yaml
  reseek run -c reseek.yaml --connector orders
  reseek run -c conf.d --watch

  # With no file
  RESEEK_KAFKA__BROKERS=localhost:9092 \
  RESEEK_CONNECTORS__ORDERS__TOPICS=orders \
  RESEEK_CONNECTORS__ORDERS__HTTP__URL=http://localhost:8080/orders \
  reseek run`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; name a config file with -c, or a connector with --connector", args[0])
			}
			return nil
		},
		PersistentPreRun:  func(*cobra.Command, []string) {}, // its warning goes to the log
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// An unset shell variable must not start every connector in place of one.
			if r.only == "" && cmd.Flags().Changed("connector") {
				return errors.New("--connector is empty; give a name, or leave it out to run them all")
			}
			if r.watch && r.path == "" {
				return errors.New("--watch has no file to watch; name one, or a folder, with -c")
			}
			return r.run(cmd)
		},
	}
	addConfigFlag(cmd, &r.path)
	cmd.Flags().StringVar(&r.only, "connector", "", "run only the connector with this `NAME`")
	cmd.Flags().BoolVar(&r.watch, "watch", false, "reload when the config's files change")
	return cmd
}

// load refuses a config that lacks the connector that was named. inForce is nil at the start.
func (r *runRequest) load(inForce *config.Config) (*config.Config, error) {
	cfg, err := config.LoadWith(config.Options{Path: r.path, Environ: os.Environ(), Connector: r.only, Replaces: inForce})
	if err != nil {
		return nil, badConfig(err)
	}
	if _, err := chooseConnectors(cfg, r.only); err != nil {
		return nil, err
	}
	return cfg, nil
}

func (r *runRequest) run(cmd *cobra.Command) error {
	// Both come before the config is read, so that no change after that is missed.
	hangups := catchHangups()
	var watcher *fleet.Watcher
	if r.watch {
		watcher = fleet.NewWatcher(r.path)
	}
	cfg, err := r.load(nil)
	if err != nil {
		return err
	}
	log, setLevel := logging.NewAdjustable(cmd.ErrOrStderr(), cfg.Log)
	if warning := repeatedConfigWarning(cmd); warning != "" {
		log.Warn(warning)
	}
	ctx := untilSignal(cmd.Context(), log)
	registry := metrics.New(version())
	all, err := fleet.New(ctx, fleet.Options{
		Config: cfg, Only: r.only, Metrics: registry.Registerer(), Log: log,
		Load: r.loadAgain, SetLogLevel: setLevel, TuneMemory: memory.Tune,
	})
	if err != nil {
		return badConfig(err)
	}

	log.Info("starting", "version", version(), "connectors", len(all.Connectors()))
	if cfg.Admin.Listen != "" {
		server, err := admin.Start(admin.Options{Config: cfg, Version: version(), Fleet: all, Metrics: registry.Handler(log), Log: log})
		if err != nil {
			log.Error("cannot start the admin server", "error", err)
			return errLogged
		}
		defer server.Close()
	}
	go reloadOnHangup(ctx, hangups, all)
	if watcher != nil {
		go watcher.Run(ctx, all)
	}

	stopTracing := spanexport.Start(ctx, version(), log)
	err = all.Run()
	stopTracing()
	if err != nil {
		log.Error(err.Error())
		return errLogged
	}
	log.Info("stopped")
	return nil
}
