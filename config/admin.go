package config

import (
	"reseek/config/internal/parse"
)

// Admin configures the admin server.
type Admin struct {
	Listen string // empty when the server is off
	Token  Secret // empty when there is none
}

func (a *Admin) settings() []setting {
	return []setting{
		scalar("admin.listen", "127.0.0.1:8480", &a.Listen, parse.Listen).
			means("Address of the admin server, or `off`."),
		secret("admin.token", "", &a.Token, parse.Token).
			means("At least 16 characters, which the admin server asks for on every route but the probes and metrics. Off loopback, those routes are refused until it is set. See [monitoring](monitoring.md#access)."),
	}
}

// checkAdmin applies the rules that involve more than one of the admin server's settings.
func (l *loader) checkAdmin(*Admin) {}
