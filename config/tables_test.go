package config

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the tables of "+reference)

const (
	tablesMark      = "<!-- Written by: go test ./config -run Docs -update -->\n"
	tableHeader     = "| Key | Default | Meaning |\n| --- | --- | --- |\n"
	connectorPrefix = "connectors.<name>."

	topLevelIntro  = "These keys start at the top of the file. Their variables start with `RESEEK_`."
	connectorIntro = "These keys go under `connectors.<name>`. Their variables start with `RESEEK_CONNECTORS__<NAME>__`."
)

// headings name the tables. A setting goes to the one with the longest key that begins its own.
var headings = []struct{ key, title string }{
	{"kafka", "Cluster"}, {"admin", "Admin server"}, {"log", "Log"},
	{"connectors", "Connector"}, {"connectors.<name>.retry", "Retries"}, {"connectors.<name>.storage", "Storage"},
	{"connectors.<name>.destinations", "Destinations"}, {"connectors.<name>.outcomes", "Outcomes"},
	{"connectors.<name>.http", "HTTP target"}, {"connectors.<name>.http.auth", "HTTP authentication"},
	{"connectors.<name>.mapping", "Filter and map"}, {"connectors.<name>.schema_registry", "Schema Registry"},
	{"connectors.<name>.kafka", "Kafka target"},
}

// block is a section that has the same keys in several places, and is documented once.
type block struct {
	key, title, purpose string
	settings            []setting // with keys that start at the block's own
}

var blocks = []block{
	{"tls", "TLS", "Certificates for this connection", new(TLS).clientSettings()},
	{"sasl", "SASL", "Login to these brokers", under("sasl", new(SASL).settings()...)},
	{"oauth2", "OAuth2", "Tokens from a token server", under("oauth2", new(OAuth2).settings()...)},
	{"aws", "AWS", "AWS credentials", under("aws", new(AWS).settings()...)},
}

// root returns the block's keys as a tree.
func (b *block) root() *level {
	root := &level{}
	root.add(b.settings)
	return root.child(b.key)
}

// blockAt returns the block whose keys the section has, or nil. The admin server's tls section has only some of them.
func blockAt(section *level) *block {
	for i := range blocks {
		b := &blocks[i]
		if b.key != section.key() {
			continue
		}
		isMissing := func(key string) bool { return section.child(key) == nil }
		if !slices.ContainsFunc(b.root().childKeys(), isMissing) {
			return b
		}
	}
	return nil
}

type tableRow struct{ key, text string }

// rowsBelow returns the rows for the children of section. A block gets one row, and then one for each key that it has only here.
func rowsBelow(section *level, except []string, prefix string) (rows []tableRow) {
	for _, child := range section.children {
		name := child.key()
		secretKey, isFileKey := strings.CutSuffix(name, "_file")
		if slices.Contains(except, name) || isFileKey && section.child(secretKey) != nil {
			continue
		}
		key := prefix + name
		shown := strings.TrimPrefix(key, connectorPrefix)
		if child.setting != nil {
			keys := "`" + shown + "`"
			if section.child(name+"_file") != nil {
				keys += " or `" + shown + "_file`"
			}
			meaning := strings.ReplaceAll(child.setting.meaning, "|", `\|`)
			rows = append(rows, tableRow{key, fmt.Sprintf("| %s | %s | %s |\n", keys, shownDefault(child.setting), meaning)})
			continue
		}
		var inBlock []string
		if b := blockAt(child); b != nil {
			inBlock = b.root().childKeys()
			link := fmt.Sprintf("[%s block](#%s-block)", b.title, b.key)
			rows = append(rows, tableRow{key + ".*", fmt.Sprintf("| `%s.*` | | %s: every key of the %s. |\n", shown, b.purpose, link)})
		}
		rows = append(rows, rowsBelow(child, inBlock, key+".")...)
	}
	return rows
}

func settingTables(t *testing.T) (text string) {
	tables := map[string]string{}
	for _, row := range rowsBelow(newSchema(), []string{defaultsKey}, "") {
		table := ""
		for _, h := range headings {
			if strings.HasPrefix(row.key, h.key+".") && len(h.key) > len(table) {
				table = h.key
			}
		}
		tables[table] += row.text
	}
	if tables[""] != "" {
		t.Errorf("no heading takes these:\n%s", tables[""])
	}
	for _, h := range headings {
		intro := topLevelIntro
		if strings.HasPrefix(h.key, connectorsKey) {
			intro = connectorIntro
		}
		text += "\n### " + h.title + "\n\n" + intro + "\n\n" + tableHeader + tables[h.key]
	}
	return text
}

func blockTable(t *testing.T, b *block) string {
	rows := rowsBelow(b.root(), nil, "")
	text := "\n### " + b.title + " block\n\n" + tableHeader
	for _, row := range rows {
		text += row.text
	}
	text += "\n| These keys go under | Their variables start with |\n| --- | --- |\n"
	for _, place := range newSchema().descendants() {
		if place.path[0] == defaultsKey || blockAt(place) != b {
			continue
		}
		path := strings.Join(place.path, ".")
		text += fmt.Sprintf("| `%s` | `%s` |\n", path, variable(place.path)+envSeparator)
		rowsHere := rowsBelow(place, nil, "")
		for _, row := range rows {
			if !slices.Contains(rowsHere, row) {
				t.Errorf("%s.%s has another default or meaning than in the %s block", path, row.key, b.title)
			}
		}
	}
	return text
}

func TestDocsTablesAreCurrent(t *testing.T) {
	got := read(t, reference)
	want, _, _ := strings.Cut(got, tablesMark)
	want += tablesMark + settingTables(t)
	for i := range blocks {
		want += blockTable(t, &blocks[i])
	}
	if *update {
		if err := os.WriteFile(reference, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("run go test ./config -run Docs -update; -settings +%s:\n%s", reference, diff)
	}
}

func shownDefault(s *setting) string {
	switch {
	case s.unless != nil:
		return "required without `" + strings.Join(s.unless, "` or `") + "`"
	case s.fallback == required:
		return "required"
	case s.fallback == "":
		return "none"
	}
	return "`" + s.fallback + "`"
}
