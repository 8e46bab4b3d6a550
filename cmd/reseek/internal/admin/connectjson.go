package admin

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"reseek/cmd/reseek/internal/supervisor"
	"reseek/config"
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

// connectStates never reports an outage as a state of its own, because monitors restart whatever is not RUNNING.
var connectStates = map[supervisor.State]string{
	supervisor.Starting: "UNASSIGNED", supervisor.Running: "RUNNING", supervisor.Paused: "PAUSED",
	supervisor.Restarting: "RESTARTING", supervisor.Failed: "FAILED", supervisor.Stalled: "RUNNING",
}

func (k *connectAPI) statusOf(c Connector) connectorStatus {
	status := c.Status()
	state := workerState{State: connectStates[status.State], WorkerID: k.worker}
	if status.Failure != nil {
		state.Trace = status.Failure.Error()
	}
	shown := connectorStatus{Name: c.Settings().Name, Connector: state, Tasks: []taskState{{workerState: state}}, Type: "sink"}
	k.stopped.update(shown.Name, status.State)
	if k.stopped.has(shown.Name) && status.State == supervisor.Paused {
		shown.Connector.State, shown.Tasks = stoppedState, []taskState{}
	}
	return shown
}

// taskStatusOf says PAUSED for a stopped connector, since Kafka Connect never calls a task stopped.
func (k *connectAPI) taskStatusOf(c Connector) taskState {
	task := taskState{workerState: k.statusOf(c).Connector}
	if task.State == stoppedState {
		task.State = connectStates[supervisor.Paused]
	}
	return task
}

func tasksConfigOf(c Connector) map[string]map[string]string {
	return map[string]map[string]string{c.Settings().Name + "-0": configOf(c)}
}

func infoOf(c Connector) connectorInfo {
	name := c.Settings().Name
	return connectorInfo{Name: name, Config: configOf(c), Tasks: []taskID{{Connector: name}}, Type: "sink"}
}

func tasksOf(c Connector) []taskInfo {
	return []taskInfo{{ID: taskID{Connector: c.Settings().Name}, Config: configOf(c)}}
}

// configOf gives the keys that monitors read, under Kafka Connect's names, and the main settings
// under reseek's. It names each setting that it shows, so that a new secret setting is never shown by accident.
func configOf(c Connector) map[string]string {
	s := c.Settings()
	attempts := "unlimited"
	if s.Retry.MaxAttempts > 0 {
		attempts = strconv.Itoa(s.Retry.MaxAttempts)
	}
	shown := map[string]string{
		"name":                              s.Name,
		"connector.class":                   pluginClass,
		"tasks.max":                         "1",
		"topics":                            strings.Join(s.Topics, ","),
		"consumer.override.group.id":        s.Group,
		"errors.deadletterqueue.topic.name": s.Storage.DeadLetterTopic,

		"ordering":                string(s.Ordering),
		"concurrency":             strconv.Itoa(s.Concurrency),
		"on_null":                 string(s.OnNull),
		"retry.max_attempts":      attempts,
		"retry.backoff":           s.Retry.Backoff.String(),
		"retry.max_backoff":       s.Retry.MaxBackoff.String(),
		"retry.on_exhausted":      string(s.Retry.OnExhausted),
		"retry.on_rejected":       string(s.Retry.OnRejected),
		"retry.max_references":    strconv.Itoa(s.Retry.MaxReferences),
		"storage.reference_topic": s.Storage.ReferenceTopic,
		"storage.copy_topic":      s.Storage.CopyTopic,
	}
	if s.Kafka.IsSet() {
		maps.Copy(shown, kafkaConfig(&s.Kafka))
	} else {
		maps.Copy(shown, httpConfig(&s.HTTP))
	}
	// An expression can hold a constant that is a credential.
	for name, set := range map[string]bool{
		"mapping.filter": s.Mapping.Filter != "", "mapping.key": s.Mapping.Key != "", "mapping.value": s.Mapping.Value != "",
		"schema_registry.url": s.Mapping.Registry.URL.IsSet(),
	} {
		if set {
			shown[name] = redacted
		}
	}
	return shown
}

var redacted = fmt.Sprint(config.Secret{})

func httpConfig(h *config.HTTP) map[string]string {
	shown := map[string]string{
		"http.url": redacted, "http.method": h.Method, "http.content_type": h.ContentType, "http.timeout": h.Timeout.String(),
		"http.batch.max_records": strconv.Itoa(h.Batch.MaxRecords),
	}
	for name := range h.Headers {
		shown["http.headers."+name] = redacted
	}
	return shown
}

// kafkaConfig writes * for each placeholder in the topic's name.
func kafkaConfig(k *config.KafkaTarget) map[string]string {
	shown := map[string]string{"kafka.topic": k.Topic.With("*"), "kafka.timeout": k.Timeout.String()}
	if brokers := k.Connection.Brokers; len(brokers) > 0 {
		shown["kafka.brokers"] = strings.Join(brokers, ",")
	}
	for name := range k.Headers {
		shown["kafka.headers."+name] = redacted
	}
	return shown
}
