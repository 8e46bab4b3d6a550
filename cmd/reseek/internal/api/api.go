// Package api serves /api/v1, as openapi.yaml describes it. It translates between
// HTTP and package operate, and bounds what its callers can take from delivery.
//
// The routes in api.go lead to each handler. Work that outlasts a request is a job; see jobs.go.
package api

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/reply"
	"reseek/cmd/reseek/internal/supervisor"
	"reseek/config"
	"reseek/connector/mapping"
	"reseek/dlq"
)

// Prefix is where the routes begin.
const Prefix = "/api/v1"

const (
	requestTimeout = 9 * time.Second // leaves time to answer before the server's own time-out
	maxReadTime    = time.Second     // how long a request reads Kafka before it answers with its progress
	maxReads       = 2               // requests that read Kafka at once
	maxScans       = 2               // reads of a whole topic at once
	maxStateAge    = 10 * time.Second
	readWait       = 4 * time.Second // how long a request waits for one of the maxReads slots
)

//go:embed openapi.yaml
var openAPI []byte

// Connector is what the API needs of a connector on this instance.
type Connector interface {
	Settings() *config.Connector
	Status() supervisor.Status
	History() []supervisor.Step
}

// Options says what the API serves.
type Options struct {
	Config     *config.Config
	Connectors func() []Connector // the present connectors, sorted by name
	Reloader   Reloader           // nil if the process has no config to read again
	Version    string
	Instance   string // the name of this instance
	Log        *slog.Logger
	// Pausing is a lock with one slot, shared with Kafka Connect's routes. A pause is written to many partitions, and must not interleave with a resume.
	Pausing chan struct{}
}

// API answers the requests that the admin server has let in.
type API struct {
	opts      Options
	cluster   *dlq.Cluster // its own, so that no scan shares a connection with delivery
	known     knownConnectors
	clusterID cachedValue[string]
	mux       *http.ServeMux
	jobs      jobs

	reads, scans slots

	// Work that outlasts its request.
	ctx     context.Context
	stop    context.CancelFunc
	working sync.WaitGroup
}

type connector struct {
	Connector
	settings *config.Connector // the fields below were made for these settings
	mapper   *mapping.Mapper   // only to decode
	cache    operate.Cache
	summary  cachedValue[operate.Status]
	letters  cachedValue[deadLetterTally]
}

// New returns an API, which dials Kafka only once it is asked something.
func New(opts Options) (*API, error) {
	cluster, err := dlq.Connect(opts.Config.Kafka)
	if err != nil {
		return nil, err
	}
	a := &API{opts: opts, cluster: cluster, mux: http.NewServeMux(), reads: make(slots, maxReads), scans: make(slots, maxScans)}
	a.ctx, a.stop = context.WithCancel(context.Background())
	for _, route := range a.routes() {
		a.mux.Handle(route.method+" "+Prefix+route.path, a.serve(route))
	}
	a.mux.HandleFunc("/", a.noRoute)
	return a, nil
}

// Close cancels the jobs. What they have stored in Kafka is still applied.
func (a *API) Close() {
	a.stop()
	stopped := make(chan struct{})
	go func() {
		a.working.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(time.Second): // a job may be stuck in a write to a broker that is away
	}
	a.cluster.Close()
	a.known.update(nil)
}

type route struct {
	method, path string
	changes      bool // the route changes something, so the read-only token may not use it
	handle       func(*request) error
}

func (a *API) routes() []route {
	const one = "/connectors/{connector}"
	return []route{
		{http.MethodGet, "/openapi.yaml", false, serveOpenAPI},
		{http.MethodGet, "/session", false, a.session},
		{http.MethodPost, "/reload", true, a.reload},
		{http.MethodGet, "/connectors", false, a.overviews},
		{http.MethodGet, one, false, a.overview},
		{http.MethodGet, one + "/references", false, a.references},
		{http.MethodGet, one + "/dead-letters", false, a.deadLetters},
		{http.MethodGet, one + "/outcomes", false, a.outcomes},
		{http.MethodGet, one + "/records/{topic}/{partition}/{offset}", false, a.record},
		{http.MethodPost, one + "/scans", false, a.startScan},
		{http.MethodPost, one + "/actions", true, a.startAction},
		{http.MethodPost, one + "/pause", true, a.setPaused(true)},
		{http.MethodPost, one + "/resume", true, a.setPaused(false)},
		{http.MethodGet, one + "/destinations", false, a.destinations},
		{http.MethodPost, one + "/destinations/pause", true, a.setDestinationPaused(true)},
		{http.MethodPost, one + "/destinations/resume", true, a.setDestinationPaused(false)},
		{http.MethodGet, "/jobs", false, a.listJobs},
		{http.MethodGet, "/jobs/{job}", false, a.showJob},
		{http.MethodPost, "/jobs/{job}/confirm", true, a.confirmJob},
		{http.MethodPost, "/jobs/{job}/cancel", false, a.cancelJob},
	}
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

func (a *API) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		req := &request{Request: r.WithContext(ctx), w: w, caller: CallerOf(ctx)}
		err := a.setConnector(req)
		if route.changes && req.caller.ReadOnly {
			err = errReadOnly
		}
		if err == nil {
			err = route.handle(req)
		}
		if err != nil {
			answerError(w, err)
		}
	}
}

func (a *API) setConnector(r *request) error {
	name := r.PathValue("connector")
	r.connector = a.connectorNamed(name)
	if name != "" && r.connector == nil {
		return refuse(http.StatusNotFound, "this instance runs no connector named %q", name)
	}
	return nil
}

func (a *API) noRoute(w http.ResponseWriter, r *http.Request) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		other := r.Clone(r.Context())
		other.Method = method
		if _, pattern := a.mux.Handler(other); strings.HasPrefix(pattern, method) {
			w.Header().Set("Allow", method)
			reply.Error(w, http.StatusMethodNotAllowed, "this route takes "+method)
			return
		}
	}
	reply.Error(w, http.StatusNotFound, "there is no such route; "+Prefix+"/openapi.yaml lists them")
}

func serveOpenAPI(r *request) error {
	r.w.Header().Set("Content-Type", "application/yaml")
	_, _ = r.w.Write(openAPI) // it fails only if the client has gone
	return nil
}

// newOperator returns an operator that shares the connector's cache. The caller closes it.
func (a *API) newOperator(c *connector, by string) *operate.Operator {
	o := operate.New(a.cluster, a.opts.Config, c.Settings(), by, a.opts.Log)
	o.Cache = &c.cache
	return o
}

// withReadSlot waits for one of the maxReads slots, and calls use with an operator that reads for a bounded time.
func (a *API) withReadSlot(r *request, use func(context.Context, *operate.Operator) error) error {
	waiting, cancel := context.WithTimeout(r.Context(), readWait)
	defer cancel()
	if err := a.reads.acquire(waiting); err != nil {
		return refuse(http.StatusTooManyRequests, "this instance is busy with other searches; try again in a moment")
	}
	defer a.reads.release()
	o := a.newOperator(r.connector, r.caller.Name)
	defer o.Close()
	o.MaxReadTime = maxReadTime
	err := use(r.Context(), o)
	if reading, ok := errors.AsType[operate.StillReading](err); ok {
		return answer(r, http.StatusAccepted, struct {
			Reading operate.Progress `json:"reading"`
		}{reading.Progress})
	}
	return err
}

// slots is a semaphore.
type slots chan struct{}

func (s slots) acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s slots) release() { <-s }
