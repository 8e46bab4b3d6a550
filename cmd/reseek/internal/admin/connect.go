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

	"reseek/cmd/reseek/internal/supervisor"
	"reseek/dlq"
)

// changeTimeout leaves time to answer before the server's own time-out.
const changeTimeout = requestTimeout - 2*time.Second

// connectAPI answers Kafka Connect's routes. Each connector has one task, 0, which is this instance.
type connectAPI struct {
	connectors []Connector
	worker     string
	log        *slog.Logger
	// changing has one slot. A pause is written to many partitions, and must not interleave with a resume.
	changing chan struct{}
}

type connectorHandler func(http.ResponseWriter, *http.Request, Connector)

func newConnectAPI(opts Options, worker string) http.Handler {
	api := &connectAPI{connectors: opts.Connectors, worker: worker, log: opts.Log, changing: make(chan struct{}, 1)}
	mux := http.NewServeMux()
	route := func(method, path string, handler http.HandlerFunc) {
		mux.Handle(method+" /connectors"+path, handler)
		mux.HandleFunc("/connectors"+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", method)
			writeError(w, http.StatusMethodNotAllowed, "this route takes "+method+
				"; to add, change or remove a connector, edit the config and restart reseek")
		})
	}
	route(http.MethodGet, "", api.list)
	route(http.MethodGet, "/{$}", api.list)
	route(http.MethodGet, "/{name}", api.named(show(infoOf)))
	route(http.MethodGet, "/{name}/config", api.named(show(configOf)))
	route(http.MethodGet, "/{name}/status", api.named(show(api.statusOf)))
	route(http.MethodGet, "/{name}/tasks", api.named(show(tasksOf)))
	route(http.MethodGet, "/{name}/tasks/{task}/status", api.named(show(func(c Connector) taskState { return api.statusOf(c).Tasks[0] })))
	route(http.MethodPut, "/{name}/pause", api.named(api.change("pause", Connector.Pause)))
	route(http.MethodPut, "/{name}/resume", api.named(api.change("resume", Connector.Resume)))
	route(http.MethodPost, "/{name}/restart", api.named(api.restart))
	route(http.MethodPost, "/{name}/tasks/{task}/restart", api.named(api.restart))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, http.StatusNotFound, "HTTP 404 Not Found")
	})
	return mux
}

// named finds the connector and any task that the path names.
func (api *connectAPI) named(next connectorHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, task := r.PathValue("name"), r.PathValue("task")
		switch i := slices.IndexFunc(api.connectors, func(c Connector) bool { return c.Settings().Name == name }); {
		case i < 0:
			writeError(w, http.StatusNotFound, fmt.Sprintf("Connector %s not found", name))
		case task != "" && task != "0":
			writeError(w, http.StatusNotFound, fmt.Sprintf("No status found for task %s-%s", name, task))
		default:
			next(w, r, api.connectors[i])
		}
	}
}

func show[T any](view func(Connector) T) connectorHandler {
	return func(w http.ResponseWriter, _ *http.Request, c Connector) { writeJSON(w, http.StatusOK, view(c)) }
}

func (api *connectAPI) list(w http.ResponseWriter, r *http.Request) {
	expand := r.URL.Query()["expand"]
	names, expanded := []string{}, map[string]*expansion{}
	var asking sync.WaitGroup // at once, since each status waits a while when Kafka is away
	for _, c := range api.connectors {
		name, e := c.Settings().Name, &expansion{}
		names, expanded[name] = append(names, name), e
		if slices.Contains(expand, "info") {
			e.Info = new(infoOf(c))
		}
		if slices.Contains(expand, "status") {
			asking.Go(func() { e.Status = new(api.statusOf(c)) })
		}
	}
	if asking.Wait(); len(expand) == 0 {
		writeJSON(w, http.StatusOK, names)
	} else {
		writeJSON(w, http.StatusOK, expanded)
	}
}

// change answers once Kafka has the pause or resume. The owners apply it a moment later.
func (api *connectAPI) change(action string, apply func(c Connector, ctx context.Context, by string) error) connectorHandler {
	return func(w http.ResponseWriter, r *http.Request, c Connector) {
		// A client that hangs up must not leave half of the partitions paused.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), changeTimeout)
		defer cancel()
		select {
		case api.changing <- struct{}{}:
			defer func() { <-api.changing }()
		case <-ctx.Done():
			writeError(w, http.StatusConflict, "another pause or resume is still being written; try again")
			return
		}
		switch err := apply(c, ctx, api.caller(r)); {
		case errors.Is(err, dlq.ErrNoStore):
			writeError(w, http.StatusConflict, fmt.Sprintf("cannot %s: %v; try again once the connector has started", action, err))
		case err != nil:
			api.log.Error("admin request failed", "connector", c.Settings().Name, "action", action, "by", api.caller(r), "error", err)
			writeError(w, http.StatusInternalServerError, fmt.Sprintf("cannot %s: %v; it may apply in part, so repeat the request", action, err))
		default:
			api.audit(action, r, c)
			w.WriteHeader(http.StatusAccepted)
		}
	}
}

func (api *connectAPI) restart(w http.ResponseWriter, r *http.Request, c Connector) {
	flag := func(name string) bool { return strings.EqualFold(r.URL.Query().Get(name), "true") }
	if !flag("onlyFailed") || c.Status().State == supervisor.Failed {
		api.audit("restart", r, c)
		c.Restart()
	}
	if r.PathValue("task") == "" && (flag("includeTasks") || flag("onlyFailed")) {
		writeJSON(w, http.StatusAccepted, api.statusOf(c))
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}

func (api *connectAPI) caller(r *http.Request) string {
	return hostname(r.RemoteAddr) + " through " + api.worker
}

func (api *connectAPI) audit(action string, r *http.Request, c Connector) {
	api.log.Info("admin request accepted", "connector", c.Settings().Name, "action", action, "by", api.caller(r))
}
