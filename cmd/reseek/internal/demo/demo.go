// Package demo runs real connectors between an embedded broker and flaky targets, and tells what happens.
//
// There are three connectors, each with a file for its records and its target: webhooks.go shows a sick
// tenant beside healthy ones, orders.go shows single records, and payments.go fills the console with
// failures. Read script.go first, which says what happens when.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"time"

	"reseek/cmd/reseek/internal/admin"
	"reseek/cmd/reseek/internal/metrics"
	"reseek/cmd/reseek/internal/supervisor"
	"reseek/cmd/reseek/internal/target"
	"reseek/config"
)

// localTimeout bounds each wait for the embedded broker or endpoint.
const localTimeout = 5 * time.Second

// Options says where a demo listens, on 127.0.0.1, and where it writes.
type Options struct {
	BrokerPort   uint16
	ConsolePorts []uint16 // the first that is free is used
	Version      string
	Out          io.Writer
	Log          *slog.Logger
}

// Run narrates until ctx ends, then prints a tally.
func Run(ctx context.Context, opts Options) error {
	broker, err := startBroker(opts.BrokerPort)
	if err != nil {
		return err
	}
	defer broker.close()

	source, err := broker.newReader(orderTopic)
	if err != nil {
		return err
	}
	defer source.close()
	screen := newScreen(opts.Out)
	tenants := newTenants()
	narrator := newNarrator(screen, source)

	endpoint, err := startEndpoint(shop{onAnswer: narrator.narrateAnswer}, tenants)
	if err != nil {
		return err
	}
	defer endpoint.close()

	table, err := writeTenantTable(endpoint.url)
	if err != nil {
		return err
	}
	defer os.Remove(table)
	cfg, err := loadConfig(broker.address, endpoint.url, table)
	if err != nil {
		return err
	}
	all := supervisor.New(opts.Log)
	registry := metrics.New(opts.Version)
	byName := map[string]admin.Connector{}
	var connectors []admin.Connector
	for i := range cfg.Connectors {
		settings := &cfg.Connectors[i]
		out, err := target.New(cfg, settings)
		if err != nil {
			return err
		}
		defer out.Close() // also if the supervisor never runs
		measured := registry.Connector(settings.Name)
		c := all.Add(supervisor.Setup{Config: cfg, Settings: settings, Target: measured.Sink(out), Close: func() {}}, measured.KafkaHook())
		measured.Watch(c.Status)
		connectors = append(connectors, c)
		byName[settings.Name] = c
	}
	server, err := serveConsole(opts, admin.Options{Config: cfg, Version: opts.Version, Connectors: connectors, Metrics: registry.Handler(opts.Log), Log: opts.Log})
	if err != nil {
		return err
	}
	defer server.Close()

	screen.introduce(addresses{broker: broker.address, endpoint: endpoint.url, console: server.URL()})
	script := script{
		broker: broker, narrator: narrator, tenants: tenants, screen: screen,
		orders: byName["orders"], webhooks: byName["webhooks"],
	}
	if err := script.run(ctx, all); err != nil {
		return err
	}
	tally, err := narrator.finalTally()
	if err != nil {
		return err
	}
	screen.printTally(tally)
	return nil
}

func serveConsole(opts Options, adminOpts admin.Options) (server *admin.Server, err error) {
	for _, port := range opts.ConsolePorts {
		adminOpts.Config.Admin.Listen = fmt.Sprint("127.0.0.1:", port)
		server, err = admin.Start(adminOpts)
		if err == nil {
			return server, nil
		}
	}
	if listening, ok := errors.AsType[*net.OpError](err); ok {
		err = fmt.Errorf("cannot serveConsole the console: %w; choose another port with --console-port", listening)
	}
	return nil, err
}

// loadConfig passes its own variables, so the user's cannot point the demo at a real cluster or target.
func loadConfig(broker, url, tenantTable string) (*config.Config, error) {
	const (
		orders   = "RESEEK_CONNECTORS__ORDERS__"
		payments = "RESEEK_CONNECTORS__PAYMENTS__"
		webhooks = "RESEEK_CONNECTORS__WEBHOOKS__"
	)
	return config.Load("", []string{
		"RESEEK_KAFKA__BROKERS=" + broker,
		orders + "TOPICS=" + orderTopic,
		orders + "HTTP__URL=" + url + "/" + orderTopic,
		orders + "RETRY__BACKOFF=" + orderBackoff.String(),
		orders + "DRAIN_TIMEOUT=" + localTimeout.String(),
		orders + "STORAGE__DEAD_LETTER_RETENTION=" + retention.String(),
		payments + "TOPICS=" + paymentTopic,
		payments + "HTTP__URL=" + url + "/" + paymentTopic,
		payments + "RETRY__MAX_ATTEMPTS=3",
		payments + "RETRY__BACKOFF=300ms",
		payments + "RETRY__ON_EXHAUSTED=hold",
		payments + "DRAIN_TIMEOUT=" + localTimeout.String(),
		payments + "STORAGE__DEAD_LETTER_RETENTION=" + retention.String(),
		webhooks + "TOPICS=" + webhookTopic,
		webhooks + "DESTINATIONS__BY={header." + tenantHeader + "}",
		webhooks + "DESTINATIONS__FILE=" + tenantTable,
		webhooks + "DRAIN_TIMEOUT=" + localTimeout.String(),
		webhooks + "STORAGE__DEAD_LETTER_RETENTION=" + retention.String(),
	})
}
