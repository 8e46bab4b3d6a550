package check

import (
	"context"

	"reseek/config"
	"reseek/connector/mapping"
)

func checkRegistry(ctx context.Context, settings *config.Connector) []Finding {
	if !settings.Mapping.Registry.URL.IsSet() {
		return nil
	}
	mapper, err := mapping.New(settings)
	if err != nil {
		return oneFinding(Fail, "%v", err)
	}
	defer mapper.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := mapper.Probe(ctx); err != nil {
		return oneFinding(Fail, "%v; records will wait until it answers", err)
	}
	return oneFinding(OK, "the schema registry answered a request for a schema")
}
