package config

import (
	"regexp"
	"strings"
	"testing"
)

const reference = "../docs/configuration.md"

func TestDocsExamplesLoad(t *testing.T) {
	text := read(t, reference)
	example := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(text)[1]
	}
	want := defaults("orders")
	expect(t, want, "c.yaml", example("yaml"))

	want.Kafka.Brokers = []string{"a:9092", "b:9092"}
	want.Connectors[0].HTTP.Headers = map[string]Secret{"X-Api-Key": NewSecret("secret")}
	expect(t, want, "", "", strings.Fields(example("sh"))...)
}
