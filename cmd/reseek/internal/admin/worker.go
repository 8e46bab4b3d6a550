package admin

import (
	"context"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/reply"
)

// connectVersion is the release of Kafka Connect whose routes are served. Its tools read the
// version to know what they may ask: kcctl offers neither stop nor offsets below 3.5.
const connectVersion = "3.9.0"

// cluster is what Kafka Connect's routes ask of Kafka. An [api.API] explains the methods.
type cluster interface {
	ClusterID(ctx context.Context) string
	Offsets(ctx context.Context, name string) ([]operate.Offset, error)
}

// asksForJSON reports whether the Accept header prefers JSON to HTML.
func asksForJSON(r *http.Request) bool {
	quality := map[string]float64{}
	for item := range strings.SplitSeq(strings.Join(r.Header.Values("Accept"), ","), ",") {
		mediaType, parameters, _ := mime.ParseMediaType(item) // a malformed one has no type
		q, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			q = 1
		}
		quality[mediaType] = q
	}
	return quality["application/json"] > quality["text/html"]
}

// describeWorker adds no JSON member of reseek's own, since strict clients refuse a member that they do not know.
func describeWorker(w http.ResponseWriter, r *http.Request, opts Options) {
	reply.JSON(w, http.StatusOK, struct {
		Version   string `json:"version"`
		Commit    string `json:"commit"`
		ClusterID string `json:"kafka_cluster_id"`
	}{connectVersion, "reseek " + opts.Version, opts.cluster.ClusterID(r.Context())})
}
