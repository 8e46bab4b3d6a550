package config

import (
	"errors"
	"fmt"
	"slices"

	"reseek/config/internal/parse"
)

// Destinations says how a connector's records are divided among destinations that fail and recover by themselves.
type Destinations struct {
	By        string // for [ParseTemplate]; empty if the connector has one destination
	File      string // of the table; empty if there is none
	OnUnknown UnknownAction

	source *tableFile // nil if there is no table
}

// UnknownAction says what to do with a record whose destination is not in the table.
type UnknownAction string

// The values of destinations.on_unknown.
const (
	UnknownWait    UnknownAction = "wait"
	UnknownDefault UnknownAction = "default"
	UnknownReject  UnknownAction = "reject"
)

// Table returns the last valid table, or nil if there is no file. Each accepted edit of the file gives a new Table.
func (d *Destinations) Table() *Table {
	if d.source == nil {
		return nil
	}
	return d.source.current.Load()
}

func (d *Destinations) settings() []setting {
	anyText := func(text string) (string, error) { return text, nil }
	return under("destinations",
		scalar("by", "", &d.By, parseDestinationBy).
			means("Template that names each record's [destination](destinations.md), such as `{header.tenant}`."),
		scalar("file", "", &d.File, anyText).
			means("Path of the [table](destinations.md#the-table) that gives destinations their own URL, login and limits. Edits need no restart."),
		scalar("on_unknown", "wait", &d.OnUnknown, parse.OneOf(UnknownWait, UnknownDefault, UnknownReject)).
			means("What happens to a record whose destination is not in the table. `wait` keeps it until the row is added, `default` sends it with the connector's own settings, and `reject` ends it as rejected."),
	)
}

func parseDestinationBy(text string) (string, error) {
	template, err := ParseTemplate(text)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(template.Parts, TemplatePart.IsPlaceholder) {
		return "", errors.New("has no placeholder, so all records would have one destination; write it like {header.tenant}")
	}
	for _, part := range template.Parts {
		if part.Source == FromJQ {
			return "", errors.New("has a jq expression, which need not give the same name each time; write it like {value.tenant}")
		}
		if part.Source == FromOffset || part.Source == FromTimestamp {
			return "", fmt.Errorf("has %s, which would give each record a destination of its own and so end key order; write it like {header.tenant}", part.Name())
		}
	}
	return text, nil
}

func (l *loader) checkDestinations(c *Connector) {
	d, path := &c.Destinations, connectorPath(c.Name, "destinations")
	l.checkNeeds(path, "file", "by")
	l.checkNeeds(path, "on_unknown", "file")
	l.checkNameIsReadable(c, extend(path, "by"))
	file, typed := l.entry(extend(path, "file"))
	if d.File == "" {
		// A blank path usually means a missing variable. Without this check, every destination's records would go to http.url.
		if typed {
			l.problems.add(file.Origin, "is empty; give a path, or remove it")
		}
		return
	}
	d.File = file.filePath()
	if base := l.rowBase(c); !base.hasURL && !base.toKafka && !l.opts.OwnSinks {
		l.checkWithoutURL(c)
	}
}

func (l *loader) rowBase(c *Connector) rowBase {
	base := rowBase{http: c.HTTP, toKafka: l.isGiven(connectorPath(c.Name, "kafka.topic")), onUnknown: c.Destinations.OnUnknown}
	_, base.hasURL = l.firstGiven(connectorPath(c.Name, "http"), "url")
	base.opts = Options{Secrets: l.opts.Secrets, OwnSinks: l.opts.OwnSinks}
	if base.opts.Secrets != AllSecrets {
		base.opts.Secrets = NoSecrets
	}
	return base
}

// openTable loads the connector's table. Rows inherit the connector's HTTP settings, so those must be final by now. A
// table can hold secrets, so an unreadable table is a problem only if the connector's secrets are needed.
func (l *loader) openTable(c *Connector) {
	d, path := &c.Destinations, connectorPath(c.Name, "destinations.file")
	if d.File == "" || !l.opts.uses(c.Name) {
		return
	}
	source, found := openTable(d.File, l.rowBase(c))
	switch {
	case len(found) == 0:
		d.source = source
	case l.opts.Secrets == KafkaSecrets:
	case l.opts.Secrets == NoSecrets && source.info == nil:
		l.unchecked.add(l.origin(path), "the table is missing, so its rows were not checked")
	default:
		for _, p := range found {
			l.problems = append(l.problems, problem{text: p.text}) // with no line, they follow those of the config file
		}
	}
}

// checkNameIsReadable refuses a destinations.by that reads a key or value which only the Schema Registry can decode.
func (l *loader) checkNameIsReadable(c *Connector, by []string) {
	template, _ := ParseTemplate(c.Destinations.By) // it is empty if it was refused
	for _, part := range template.Parts {
		if c.Mapping.Registry.Decodes(RecordPart(part.Source)) {
			l.problems.add(l.origin(by), "has %s, but a destination is named before the Schema Registry decodes the %s; "+
				"take the name from a header, as in {header.tenant}", part.Name(), part.Source)
		}
	}
}

// checkWithoutURL refuses what only a request to the connector's own URL would use.
func (l *loader) checkWithoutURL(c *Connector) {
	url := connectorPath(c.Name, "http.url")
	if c.Destinations.OnUnknown == UnknownDefault {
		l.reportMissingSecret(url, l.origin(connectorPath(c.Name, "destinations.on_unknown")), "is default, but the connector has no http.url to send to; set one, or choose wait or reject")
	}
	for _, key := range []string{"headers", "header_files", "auth", "signature", "tls.cert", "tls.server_name", "tls.insecure_skip_verify"} {
		if at, given := l.firstGiven(connectorPath(c.Name, "http"), key); given {
			l.reportMissingSecret(url, at, "has no effect without http.url, since a row with a URL of its own does not inherit it; move it to the rows")
		}
	}
}
