package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"reseek/connector"
	"reseek/connector/mapping"
	"reseek/connector/sink"
	"reseek/dlq"
)

// mappingTimeLimit bounds the time spent on mapping recent records.
const mappingTimeLimit = 5 * time.Second

// chooseSample returns the newest record that the mapping keeps, or the newest of all if it keeps none. It also writes
// how many recent records the mapping leaves out, since a single sample would not reveal a filter that drops every
// delete.
func (s *survey) chooseSample(ctx context.Context, w io.Writer) (*dlq.Record, error) {
	records, err := s.recentRecords(ctx)
	if err != nil {
		return nil, err
	}
	slices.Reverse(records)
	if !s.settings.Mapping.HasExpressions() {
		return records[0], nil
	}
	mapper, err := mapping.New(s.settings)
	if err != nil {
		return nil, err
	}
	defer mapper.Close()

	var kept *dlq.Record
	leftOut := map[string][]dlq.ID{} // by cause
	tried := 0
	for began := time.Now(); tried < len(records) && time.Since(began) < mappingTimeLimit; tried++ {
		r := records[tried]
		_, err := mapper.Map(ctx, connector.FirstDelivery(s.settings.Name, r))
		if refusal, ok := errors.AsType[*mapping.Refusal](err); ok && refusal.Result == sink.Filtered {
			leftOut[refusal.Cause] = append(leftOut[refusal.Cause], r.ID)
		} else if kept == nil {
			kept = r
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(leftOut)) {
		ids := leftOut[cause]
		fmt.Fprintf(w, "# Connector %s would leave out %d of the last %d records of %s, such as %s: %s.\n",
			s.settings.Name, len(ids), tried, ids[0].Partition, ids[0], cause)
	}
	if kept == nil {
		return records[0], nil
	}
	return kept, nil
}
