package check

import (
	"reseek/cmd/reseek/internal/display"
	"reseek/config"
	"reseek/connector/mapping"
)

// WarnOfConfig emits the warnings of a config that has loaded.
func WarnOfConfig(cfg *config.Config, emit func(Finding)) {
	for _, line := range cfg.Warnings() {
		emit(Finding{Level: Warn, Check: "config", Text: line})
	}
	for _, line := range cfg.Unchecked() {
		emit(Finding{Level: Warn, Check: "secrets", Text: "run will need what is missing here: " + line})
	}
}

// RunOffline reports on a config that has loaded, and uses no network.
func RunOffline(cfg *config.Config, chosen []*config.Connector, withSecrets bool, emit func(Finding)) {
	WarnOfConfig(cfg, emit)
	valid := true
	for _, settings := range chosen {
		mapper, err := mapping.New(settings) // this does not contact the registry
		if err != nil {
			valid = false
			emit(Finding{Level: Fail, Connector: settings.Name, Check: "mapping", Text: err.Error()})
			continue
		}
		mapper.Close()
	}
	unchecked := "Kafka and the targets were not asked"
	if !withSecrets {
		unchecked = "no secret's file was read, and " + unchecked
	}
	if valid {
		emit(Finding{Level: OK, Check: "config", Text: "valid, with " + display.Count(len(chosen), "connector") + "; " + unchecked})
	}
}
