package config

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const reference = "../docs/configuration.md"

func TestDocsListEverySettingAndDefault(t *testing.T) {
	var want, got []string
	for _, s := range slices.Concat(new(Config).settings(), (&Connector{Name: anyName}).settings()) {
		fallback := "`" + s.fallback + "`"
		switch s.fallback {
		case required:
			fallback = "required"
		case "":
			fallback = "none"
		}
		want = append(want, s.key+" "+fallback)
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\| (.+?) \\| .+ \\|$").FindAllStringSubmatch(read(t, reference), -1) {
		got = append(got, row[1]+" "+row[2])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-settings +%s:\n%s", reference, diff)
	}
}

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
