package connector

import (
	"log/slog"

	"reseek/config"
	"reseek/connector/sink"
)

// withinBatchesOf returns settings, or a copy of them without the batch settings that target has not opted in to.
func withinBatchesOf(target sink.Sink, settings *config.Connector, log *slog.Logger) *config.Connector {
	takes, asked := sink.BatchesOf(target), settings.Batch()
	if (takes.InOrder || !asked.InOrder) && (takes.MixedPartitions || !asked.MixPartitions) {
		return settings
	}
	log.Warn("batch setting ignored", "cause", "in_order and mix_partitions need a sink that opts in to them; implement sink.BatchTaker")
	limited := *settings
	for _, batch := range []*config.Batch{&limited.HTTP.Batch, &limited.Kafka.Batch} {
		batch.InOrder = batch.InOrder && takes.InOrder
		batch.MixPartitions = batch.MixPartitions && takes.MixedPartitions
	}
	return &limited
}
