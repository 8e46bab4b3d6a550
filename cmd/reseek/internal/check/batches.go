package check

import (
	"context"
	"time"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
	"reseek/dlq"
)

// checkBatches warns of settings that keep batches small, going by the last records of the first few topics.
func (s *survey) checkBatches(ctx context.Context) []Finding {
	const mostTopics = 5
	batch := s.settings.Batch()
	section := "http.batch"
	if s.settings.Kafka.IsSet() {
		section = "kafka.batch"
	}
	if !batch.On() {
		return nil
	}
	if s.settings.Ordering == config.OrderPartition && !batch.InOrder {
		return oneFinding(Warn, "with ordering: partition, a batch holds one record of a partition; "+
			"set %s.in_order if the target applies a batch's items in order", section)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var findings []Finding
	for _, topic := range s.sources[:min(len(s.sources), mostTopics)] {
		if !s.exists(topic) {
			continue
		}
		records, err := s.recentRecordsOf(ctx, dlq.Partition{Topic: topic})
		if err != nil {
			continue // the checks of sources and permissions say why
		}
		findings = append(findings, assessBatches(s.settings, section, records, int(s.catalog.Topics[topic].Partitions))...)
	}
	return findings
}

// assessBatches warns if batches would stay small, going by the last records of one of a topic's partitions.
func assessBatches(settings *config.Connector, section string, records []*dlq.Record, partitions int) (findings []Finding) {
	const minRecords = 20
	if len(records) < minRecords {
		return nil
	}
	batch := settings.Batch()
	source := records[0].ID.Partition
	if keys := distinctKeys(records); settings.Ordering == config.OrderKey && !batch.InOrder && 2*keys < min(batch.MaxRecords, len(records)) {
		findings = append(findings, finding(Warn, "a batch holds one record of a key, and the last %d records of %s have only %s; "+
			"set %s.in_order if the target applies a batch's items in order", len(records), source, display.Count(keys, "key"), section))
	}
	span := max(records[len(records)-1].Timestamp.Sub(records[0].Timestamp), time.Millisecond)
	perWait := float64(len(records)-1) * batch.Wait.Seconds() / span.Seconds()
	mixed := min(perWait*float64(partitions), float64(batch.MaxRecords))
	if !batch.MixPartitions && mixed >= 2*max(perWait, 1) {
		findings = append(findings, finding(Warn, "a batch holds records of one partition, and %s gets about %.0f within the wait of %s; "+
			"set %s.mix_partitions to fill batches from all %d, or wait longer", source, max(perWait, 1), batch.Wait, section, partitions))
	}
	return findings
}

// distinctKeys counts the different keys. Each null key counts separately, since such records have no order.
func distinctKeys(records []*dlq.Record) int {
	keys, nulls := map[string]bool{}, 0
	for _, r := range records {
		if r.Key == nil {
			nulls++
		} else {
			keys[string(r.Key)] = true
		}
	}
	return len(keys) + nulls
}
