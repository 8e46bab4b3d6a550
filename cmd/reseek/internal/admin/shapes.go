package admin

import (
	"fmt"
	"strconv"
	"strings"

	"reseek/cmd/reseek/internal/supervisor"
)

// The JSON of Kafka Connect's answers.
type (
	expansion struct {
		Status *connectorStatus `json:"status,omitzero"`
		Info   *connectorInfo   `json:"info,omitzero"`
	}
	connectorStatus struct {
		Name      string      `json:"name"`
		Connector workerState `json:"connector"`
		Tasks     []taskState `json:"tasks"`
		Type      string      `json:"type"`
	}
	workerState struct {
		State    string `json:"state"`
		WorkerID string `json:"worker_id"`
		Trace    string `json:"trace,omitzero"`
	}
	taskState struct {
		ID int `json:"id"`
		workerState
	}
	connectorInfo struct {
		Name   string            `json:"name"`
		Config map[string]string `json:"config"`
		Tasks  []taskID          `json:"tasks"`
		Type   string            `json:"type"`
	}
	taskID struct {
		Connector string `json:"connector"`
		Task      int    `json:"task"`
	}
	taskInfo struct {
		ID     taskID            `json:"id"`
		Config map[string]string `json:"config"`
	}
)

// connectStates has no entry for an outage, because monitors restart what is not RUNNING.
var connectStates = map[supervisor.State]string{
	supervisor.Starting: "UNASSIGNED", supervisor.Running: "RUNNING", supervisor.Paused: "PAUSED",
	supervisor.Restarting: "RESTARTING", supervisor.Failed: "FAILED",
}

func (api *connectAPI) statusOf(c Connector) connectorStatus {
	status := c.Status()
	state := workerState{State: connectStates[status.State], WorkerID: api.worker}
	if status.Failure != nil {
		state.Trace = status.Failure.Error()
	}
	return connectorStatus{Name: c.Settings().Name, Connector: state, Tasks: []taskState{{workerState: state}}, Type: "sink"}
}

func infoOf(c Connector) connectorInfo {
	name := c.Settings().Name
	return connectorInfo{Name: name, Config: configOf(c), Tasks: []taskID{{Connector: name}}, Type: "sink"}
}

func tasksOf(c Connector) []taskInfo {
	return []taskInfo{{ID: taskID{Connector: c.Settings().Name}, Config: configOf(c)}}
}

// configOf gives the keys that monitors read, under Kafka Connect's names, and the
// main settings under reseek's. It lists what is shown, so that a new secret never is.
func configOf(c Connector) map[string]string {
	s := c.Settings()
	attempts := "unlimited"
	if s.Retry.MaxAttempts > 0 {
		attempts = strconv.Itoa(s.Retry.MaxAttempts)
	}
	shown := map[string]string{
		"name":                              s.Name,
		"connector.class":                   "reseek",
		"tasks.max":                         "1",
		"topics":                            strings.Join(s.Topics, ","),
		"consumer.override.group.id":        s.Group,
		"errors.deadletterqueue.topic.name": s.Storage.DeadLetterTopic,

		"ordering":                string(s.Ordering),
		"concurrency":             strconv.Itoa(s.Concurrency),
		"on_null":                 string(s.OnNull),
		"http.url":                fmt.Sprint(s.HTTP.URL),
		"http.method":             s.HTTP.Method,
		"http.content_type":       s.HTTP.ContentType,
		"http.timeout":            s.HTTP.Timeout.String(),
		"retry.max_attempts":      attempts,
		"retry.backoff":           s.Retry.Backoff.String(),
		"retry.max_backoff":       s.Retry.MaxBackoff.String(),
		"retry.on_exhausted":      string(s.Retry.OnExhausted),
		"retry.on_rejected":       string(s.Retry.OnRejected),
		"retry.max_references":    strconv.Itoa(s.Retry.MaxReferences),
		"storage.reference_topic": s.Storage.ReferenceTopic,
		"storage.copy_topic":      s.Storage.CopyTopic,
	}
	for name, secret := range s.HTTP.Headers {
		shown["http.headers."+name] = fmt.Sprint(secret)
	}
	return shown
}
