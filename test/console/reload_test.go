package console

import (
	"testing"

	"reseek/test/internal/browser"
	"reseek/test/internal/scenario"
)

func TestConsoleTellsOfARefusedConfigAndShowsNewConnectors(t *testing.T) {
	browser.RequireChromium(t)
	s := scenario.New(t)
	added := s.AddConnector("added")
	s.Global["admin.listen"] = "127.0.0.1:0"
	s.Sidecar.StartWith(nil, "run", "-c", s.Sidecar.Mount(map[string]string{added.File(): ""}))
	s.Sidecar.AdminServer()
	s.Sidecar.Mount(map[string]string{"team.yaml": "log: {level: <b>loud</b>}\n"})
	s.Sidecar.Reload()
	b := browser.New(t, s)
	b.Open("")
	b.Await("#config .notice", "This instance refused to reload its config")
	b.Await("#config pre", `team.yaml:1: log.level: "<b>loud</b>"`)
	b.CheckLayout("config-refused")

	s.Sidecar.Mount(nil)
	s.Sidecar.Reload()
	b.Await("article", "reads "+added.Topic)
	b.AwaitCount("#config", 0)
}
