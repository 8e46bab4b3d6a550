package api

import (
	"context"
	"errors"
	"fmt"

	"reseek/cmd/reseek/internal/operate"
)

// ClusterID returns the ID of the Kafka cluster, or "" if that has never answered in time.
func (a *API) ClusterID(ctx context.Context) string {
	id := a.clusterID.get(ctx, a, func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		metadata, err := a.cluster.Admin().BrokerMetadata(ctx)
		return metadata.Cluster, err
	})
	if id.value == nil {
		return ""
	}
	return *id.value
}

// Offsets returns where a connector stands in every source partition. It shares the read slots with the API's own requests.
func (a *API) Offsets(ctx context.Context, name string) ([]operate.Offset, error) {
	c := a.connectorNamed(name)
	if c == nil {
		return nil, fmt.Errorf("connector %s has just been removed", name)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := a.reads.acquire(ctx); err != nil {
		return nil, errors.New("this instance is busy with other searches")
	}
	defer a.reads.release()
	o := a.newOperator(c, "")
	defer o.Close()
	return o.Offsets(ctx)
}
