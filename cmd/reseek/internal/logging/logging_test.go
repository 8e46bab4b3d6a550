package logging

import (
	"errors"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"reseek/config"
)

func TestFormatAndLevel(t *testing.T) {
	const (
		json = `^\{"time":"[^"]+","level":"WARN","msg":"failed","id":"orders/1/51","wait":"1.5s"\}\n$`
		text = `^[\w :.]+ WRN failed id=orders/1/51 wait=1.5s\n$`
	)
	for settings, want := range map[config.Log]string{
		{Level: config.LogWarn, Format: config.LogAuto}:  json,
		{Level: config.LogWarn, Format: config.LogJSON}:  json,
		{Level: config.LogWarn, Format: config.LogText}:  text,
		{Level: config.LogError, Format: config.LogText}: `^$`,
		{Level: config.LogInfo, Format: config.LogText}:  `^.* INF started\n.* WRN .*\n$`,
		{Level: config.LogDebug, Format: config.LogText}: `^.* DBG detail\n.* INF started\n.* WRN .*\n$`,
	} {
		var out strings.Builder
		log := New(&out, settings)
		log.Debug("detail")
		log.Info("started")
		log.Warn("failed", "id", "orders/1/51", "wait", 1500*time.Millisecond)
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("%+v: got %q, want %s", settings, out.String(), want)
		}
	}
}

func TestTextEscapesControlCharacters(t *testing.T) {
	ownColors := regexp.MustCompile("\x1b\\[(0|2|92)m")
	for _, value := range []string{"a\nINF forged", "\x1b[2Jb", `\x1b[2J`, "\r\a\x7f", "\u009b2J", "a\xffb", "\u202eb"} {
		for _, color := range []bool{false, true} {
			var out strings.Builder
			newText(&out, slog.LevelInfo, color).With("early", value).
				Info(value, "error", errors.New(value), slog.Group("g", "msg", value))
			_, got, _ := strings.Cut(ownColors.ReplaceAllString(out.String(), ""), "INF ")
			if want := strings.ReplaceAll("V early=V error=V g.msg=V\n", "V", strconv.Quote(value)); got != want {
				t.Errorf("color %t: got %q, want %q", color, got, want)
			}
		}
	}
}
