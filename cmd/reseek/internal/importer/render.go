package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"reseek/cmd/reseek/internal/display"
)

var headings = [...]string{
	blocking: "!!! TRANSFORMS ARE NOT CARRIED OVER !!! Without those below, the target could get fields that they removed or masked,\n" +
		"so the config does not load. In mapping.value, replace each " + markerPrefix + " name with jq that does the same\n" +
		"(docs/mapping.md), or with a dot to do without. Placeholders in the URL and headers do not see that jq's result.",
	notCarried: "NOT CARRIED OVER",
	differs:    "BEHAVES DIFFERENTLY",
	notNeeded:  "NOT NEEDED",
}

// page is the output. All text but the YAML itself goes through comment, which escapes line breaks, so no input can end
// a comment early.
type page struct{ strings.Builder }

func (p *page) comment(format string, args ...any) {
	p.WriteString(strings.TrimSpace("# "+display.Line(fmt.Sprintf(format, args...))) + "\n")
}

// item writes a list's item, wrapped.
func (p *page) item(text string) {
	const width = 112
	line := "  -"
	for word := range strings.FieldsSeq(display.Line(text)) {
		if len(line)+len(word) > width && len(line) > len("  -") {
			p.comment("%s", line)
			line = "   "
		}
		line += " " + word
	}
	p.comment("%s", line)
}

func render(drafts []*draft, skipped []string) (string, error) {
	var p page
	for _, d := range drafts {
		p.comment("Imported from %s (name), %s (connector.class).", d.title(), d.kind.title)
		p.writeFindings(d, blocking, notCarried)
		p.WriteString("\n")
	}
	if len(skipped) > 0 {
		p.comment("NOT IMPORTED")
		for _, reason := range skipped {
			p.item(reason + ".")
		}
		p.WriteString("\n")
	}
	entries := merge(drafts)
	p.writeVariables(entries)
	encoder := yaml.NewEncoder(&p)
	encoder.SetIndent(2)
	if err := encoder.Encode(tree(entries)); err != nil {
		return "", fmt.Errorf("cannot be written as YAML: %w", err)
	}
	for _, d := range drafts {
		p.WriteString("\n")
		p.comment("About %s:", d.name)
		p.writeFindings(d, differs, notNeeded)
	}
	p.writeSteps(drafts)
	return p.String(), nil
}

// merge returns the entries of all drafts, with their common kafka section first and once.
func merge(drafts []*draft) []entry {
	var cluster, connectors []entry
	for i, d := range drafts {
		for _, e := range d.entries {
			if e.path[0] != "kafka" {
				connectors = append(connectors, e)
			} else if i == 0 {
				cluster = append(cluster, e)
			}
		}
	}
	return append(cluster, connectors...)
}

func (p *page) writeFindings(d *draft, grades ...grade) {
	for _, g := range grades {
		findings := d.findingsOf(g)
		if len(findings) == 0 {
			continue
		}
		p.comment("")
		for line := range strings.SplitSeq(headings[g], "\n") {
			p.comment("%s", line)
		}
		for _, f := range findings {
			if len(f.keys) > 0 {
				f.text = strings.Join(f.keys, ", ") + ": " + f.text
			}
			p.item(f.text)
		}
	}
}

// findingsOf returns the findings of one grade, and merges those that have the same text.
func (d *draft) findingsOf(g grade) (findings []finding) {
	for _, f := range d.findings {
		if f.grade != g {
			continue
		}
		same := slices.IndexFunc(findings, func(other finding) bool { return other.text == f.text })
		if same < 0 {
			same = len(findings)
			findings = append(findings, finding{grade: g, text: f.text})
		}
		for _, key := range f.keys {
			if !slices.Contains(findings[same].keys, key) {
				findings[same].keys = append(findings[same].keys, key)
			}
		}
	}
	return findings
}

func needed(entries []entry) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.needs == "" })
}

func (p *page) writeVariables(entries []entry) {
	entries = needed(entries)
	if len(entries) == 0 {
		return
	}
	p.comment("SET THESE VARIABLES. No secret is copied, and the config does not load until each has a value.")
	p.comment("Where a key below ends in _file, you can put the path of a file there instead.")
	for _, e := range entries {
		p.comment("  %s", e.variable())
		p.comment("      %s", e.needs)
	}
	p.WriteString("\n")
}

// fileKeys are the secrets. Leaving one blank would not always stop the config from loading, so the output sets its
// _file key to a file that does not exist.
var fileKeys = []string{
	"url", "token_url", "proxy", "username", "password", "token", "client_id", "client_secret", "ca", "cert", "key",
	"truststore_password", "keystore_password", "key_password", "external_id", "access_key_id", "secret_access_key", "session_token",
}

// optionalKeys would load if left empty, so they get a value with a tab, which none of them allows.
var optionalKeys = []string{"rack", "scopes", "mechanism", "role_arn", "profile"}

func tree(entries []entry) *yaml.Node {
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, e := range entries {
		key, value := e.key(), scalar(e.value)
		switch {
		case e.needs == "" && e.isProgram() && strings.Contains(e.value, "\n") && display.Lines(e.value) == e.value:
			value.Style = yaml.LiteralStyle
		case e.needs == "":
		case e.isHeader(), e.isTokenField(), e.variable() == "RESEEK_KAFKA__CLIENT_ID": // these have no _file key
			value = &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
		case slices.Contains(fileKeys, key):
			key, value = key+"_file", scalar("/unset/"+e.variable())
		case strings.HasSuffix(key, "_file"):
			value = scalar("/unset/" + e.variable())
		case slices.Contains(optionalKeys, key):
			value = scalar("unset\t" + e.variable())
		default:
			value = &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
		}
		if len(e.from) > 0 {
			value.LineComment = "# " + strings.Join(e.from, ", ")
		}
		parent := root
		for _, level := range e.path[:len(e.path)-1] {
			parent = section(parent, level)
		}
		parent.Content = append(parent.Content, scalar(key), value)
	}
	return root
}

func section(parent *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(parent.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	child := &yaml.Node{Kind: yaml.MappingNode}
	parent.Content = append(parent.Content, scalar(key), child)
	return child
}

var needsNoQuotes = regexp.MustCompile(`^([1-9]\d*|true|false)$`)

func scalar(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if !needsNoQuotes.MatchString(text) {
		node.Tag = stringTag
	}
	if display.Line(text) != text {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func (p *page) writeSteps(drafts []*draft) {
	p.WriteString("\n")
	p.comment("NEXT STEPS, with this file saved as reseek.yaml (docs/migrating.md)")
	p.comment("1. Test the config, and see the request that a record becomes:")
	p.comment("     reseek check -c reseek.yaml")
	p.comment("     reseek check -c reseek.yaml --sample")
	p.comment("2. Stop the connector in Kafka Connect (PUT /connectors/NAME/stop, or state: stopped), and wait for its tasks to end.")
	if slices.ContainsFunc(drafts, func(d *draft) bool { return d.kind.cloud }) {
		p.comment("   In Confluent Cloud, pause it, and delete it only after the next step.")
	}
	p.comment("3. Take over its place:")
	for _, d := range drafts {
		p.comment("     reseek offsets copy -c reseek.yaml --connector %s %s", d.name, shellWord(d.group()))
	}
	p.comment("4. Deliver:")
	p.comment("     reseek run -c reseek.yaml")
}

var safeInShell = regexp.MustCompile(`^\w[\w.-]*$`)

func shellWord(text string) string {
	if safeInShell.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func summarize(drafts []*draft, skipped []string) string {
	var lines []string
	for _, d := range drafts {
		lines = append(lines, fmt.Sprintf("Imported %s from %s. Not carried over: %d. Behaves differently: %d.",
			d.name, d.kind.title, len(d.findingsOf(blocking))+len(d.findingsOf(notCarried)), len(d.findingsOf(differs))))
		if len(d.findingsOf(blocking)) > 0 {
			lines = append(lines, fmt.Sprintf("WARNING: %s has transforms that are not carried over. The config does not load until you replace each %s name in it.", d.name, markerPrefix))
		}
	}
	for _, reason := range skipped {
		lines = append(lines, "Not imported: "+reason+".")
	}
	if entries := needed(merge(drafts)); len(entries) > 0 {
		lines = append(lines, "Set these before you run it:")
		for _, e := range entries {
			lines = append(lines, "  "+e.variable())
		}
	}
	return display.Lines(strings.Join(append(lines, "The comments in the output have the details and the next steps.\n"), "\n"))
}
