package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const reference = "../docs/configuration.md"

var (
	codeSpan  = regexp.MustCompile("`([^`]+)`")
	blockLink = regexp.MustCompile(`\[([^]]+) block\]\(#`)
)

// TestDocsListEverySetting reads the reference as a user would, following each link to a block.
func TestDocsListEverySetting(t *testing.T) {
	_, tables, _ := strings.Cut(read(t, reference), tablesMark)
	sections := map[string]string{}
	for _, section := range strings.Split(tables, "\n### ")[1:] {
		title, body, _ := strings.Cut(section, "\n")
		sections[title] = body
	}
	documented := map[string]bool{}
	var follow func(title, prefix string)
	follow = func(title, prefix string) {
		_, rows, _ := strings.Cut(sections[title], tableHeader)
		for row := range strings.Lines(rows) {
			if !strings.HasPrefix(row, "|") {
				break
			}
			keys, _, _ := strings.Cut(row, " | ")
			for _, key := range codeSpan.FindAllStringSubmatch(keys, -1) {
				if link := blockLink.FindStringSubmatch(row); link != nil {
					follow(link[1]+" block", prefix+strings.TrimSuffix(key[1], "*"))
				} else {
					documented[prefix+key[1]] = true
				}
			}
		}
	}
	for title, body := range sections {
		if strings.Contains(body, connectorIntro) {
			follow(title, connectorPrefix)
		} else if strings.Contains(body, topLevelIntro) {
			follow(title, "")
		}
	}

	for _, l := range newSchema().descendants() {
		if l.setting == nil || l.path[0] == defaultsKey {
			continue
		}
		key := strings.Join(l.path, ".")
		if !documented[key] || l.setting.meaning == "" {
			t.Errorf("%s is not documented", key)
		}
		delete(documented, key)
	}
	if len(documented) > 0 {
		t.Errorf("these are documented, but are not settings: %v", slices.Sorted(maps.Keys(documented)))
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
