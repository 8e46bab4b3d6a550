package admin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"reseek/cmd/reseek/internal/api"
	"reseek/cmd/reseek/internal/reply"
	"reseek/cmd/reseek/internal/supervisor"
	"reseek/dlq"
)

// changeTimeout leaves time to answer before the server's own time-out.
const changeTimeout = requestTimeout - 2*time.Second

// connectAPI answers Kafka Connect's routes. Each connector has one task, 0, which is this instance.
type connectAPI struct {
	connectors func() []Connector
	cluster    cluster
	stopped    stoppedSet
	worker     string
	log        *slog.Logger
	pausing    chan struct{}
}

type connectorHandler func(http.ResponseWriter, *http.Request, Connector)

func newConnectAPI(opts Options, worker string) http.Handler {
	k := &connectAPI{connectors: opts.connectors, cluster: opts.cluster, worker: worker, log: opts.Log, pausing: opts.pausing}
	mux := http.NewServeMux()
	route := func(method, path string, handler http.HandlerFunc) {
		mux.Handle(method+" /connectors"+path, handler)
		mux.HandleFunc("/connectors"+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", method)
			reply.Error(w, http.StatusMethodNotAllowed, "this route takes "+method+
				"; to add, change or remove a connector, edit the config and reload reseek")
		})
	}
	route(http.MethodGet, "", k.list)
	route(http.MethodGet, "/{$}", k.list)
	route(http.MethodGet, "/{name}", k.withConnector(serveJSON(infoOf)))
	route(http.MethodGet, "/{name}/config", k.withConnector(serveJSON(configOf)))
	route(http.MethodGet, "/{name}/status", k.withConnector(serveJSON(k.statusOf)))
	route(http.MethodGet, "/{name}/tasks", k.withConnector(serveJSON(tasksOf)))
	route(http.MethodGet, "/{name}/tasks/{task}/status", k.withConnector(serveJSON(k.taskStatusOf)))
	route(http.MethodGet, "/{name}/tasks-config", k.withConnector(serveJSON(tasksConfigOf)))
	route(http.MethodGet, "/{name}/topics", k.withConnector(k.topics))
	route(http.MethodPut, "/{name}/topics/reset", k.withConnector(resetTopics))
	mux.Handle("GET /connectors/{name}/offsets", k.withConnector(k.offsets))
	mux.HandleFunc("/connectors/{name}/offsets", refuseOffsetChange)
	addPluginRoutes(mux, opts.Version)
	route(http.MethodPut, "/{name}/stop", k.withConnector(k.change("stop", Connector.Pause)))
	route(http.MethodPut, "/{name}/pause", k.withConnector(k.change("pause", Connector.Pause)))
	route(http.MethodPut, "/{name}/resume", k.withConnector(k.change("resume", Connector.Resume)))
	route(http.MethodPost, "/{name}/restart", k.withConnector(k.restart))
	route(http.MethodPost, "/{name}/tasks/{task}/restart", k.withConnector(k.restart))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		reply.Error(w, http.StatusNotFound, "HTTP 404 Not Found")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if api.CallerOf(r.Context()).ReadOnly && r.Method != http.MethodGet && r.Method != http.MethodHead {
			reply.Error(w, http.StatusForbidden, api.ReadOnlyMessage)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// withConnector passes next the connector that the path names. It answers 404 if there is no such connector or task.
func (k *connectAPI) withConnector(next connectorHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, task := r.PathValue("name"), r.PathValue("task")
		connectors := k.connectors()
		switch i := slices.IndexFunc(connectors, func(c Connector) bool { return c.Settings().Name == name }); {
		case i < 0:
			reply.Error(w, http.StatusNotFound, fmt.Sprintf("Connector %s not found", name))
		case task != "" && task != "0":
			reply.Error(w, http.StatusNotFound, fmt.Sprintf("No status found for task %s-%s", name, task))
		default:
			next(w, r, connectors[i])
		}
	}
}

func serveJSON[T any](view func(Connector) T) connectorHandler {
	return func(w http.ResponseWriter, _ *http.Request, c Connector) { reply.JSON(w, http.StatusOK, view(c)) }
}

func (k *connectAPI) list(w http.ResponseWriter, r *http.Request) {
	expand := r.URL.Query()["expand"]
	names, expanded := []string{}, map[string]*expansion{}
	var asking sync.WaitGroup // at once, since each status waits a while when Kafka is away
	for _, c := range k.connectors() {
		name, e := c.Settings().Name, &expansion{}
		names = append(names, name)
		expanded[name] = e
		if slices.Contains(expand, "info") {
			e.Info = new(infoOf(c))
		}
		if slices.Contains(expand, "status") {
			asking.Go(func() { e.Status = new(k.statusOf(c)) })
		}
	}
	asking.Wait()
	if len(expand) == 0 {
		reply.JSON(w, http.StatusOK, names)
	} else {
		reply.JSON(w, http.StatusOK, expanded)
	}
}

// successStatus has the status with which Kafka Connect answers each change.
var successStatus = map[string]int{"pause": http.StatusAccepted, "resume": http.StatusAccepted, "stop": http.StatusNoContent}

// change answers once Kafka has the pause or resume. The owners apply it a moment later.
func (k *connectAPI) change(action string, apply func(c Connector, ctx context.Context, by string) error) connectorHandler {
	return func(w http.ResponseWriter, r *http.Request, c Connector) {
		// A client that hangs up must not leave half of the partitions paused.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), changeTimeout)
		defer cancel()
		select {
		case k.pausing <- struct{}{}:
			defer func() { <-k.pausing }()
		case <-ctx.Done():
			reply.Error(w, http.StatusConflict, "another pause or resume is still being written; try again")
			return
		}
		err := apply(c, ctx, api.CallerOf(r.Context()).Name)
		switch {
		case errors.Is(err, dlq.ErrNoStore):
			reply.Error(w, http.StatusConflict, fmt.Sprintf("cannot %s: %v; try again once the connector has started", action, err))
		case err != nil:
			k.log.Error("admin request failed", "connector", c.Settings().Name, "action", action, "by", api.CallerOf(r.Context()).Name, "error", err)
			reply.Error(w, http.StatusInternalServerError, fmt.Sprintf("cannot %s: %v; it may apply in part, so repeat the request", action, err))
		default:
			k.stopped.set(c.Settings().Name, action == "stop")
			k.logAccepted(action, r, c)
			w.WriteHeader(successStatus[action])
		}
	}
}

func (k *connectAPI) restart(w http.ResponseWriter, r *http.Request, c Connector) {
	flag := func(name string) bool { return strings.EqualFold(r.URL.Query().Get(name), "true") }
	if !flag("onlyFailed") || c.Status().State == supervisor.Failed {
		k.logAccepted("restart", r, c)
		c.Restart()
	}
	if r.PathValue("task") == "" && (flag("includeTasks") || flag("onlyFailed")) {
		reply.JSON(w, http.StatusAccepted, k.statusOf(c))
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}

func (k *connectAPI) logAccepted(action string, r *http.Request, c Connector) {
	k.log.Info("admin request accepted", "connector", c.Settings().Name, "action", action, "by", api.CallerOf(r.Context()).Name)
}
