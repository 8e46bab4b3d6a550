package config

import (
	"crypto/sha256"
	"encoding/binary"

	"reseek/config/internal/document"
)

const (
	maxRows      = 50_000
	maxNameBytes = 200 // a record that gives a longer name is invalid
	// maxTableProblems keeps a mistake that a script made in every row from filling the screen.
	maxTableProblems = 20
)

var tableLimits = document.Limits{Kind: "a table of destinations", MiB: 16, Values: 2_000_000}

// tableEdit is the result of reading a table's text.
type tableEdit struct {
	rows     map[string]*row // of no use if there are problems
	problems problems
	badFiles []string // the files that the refused rows name
}

// readRows decodes only the rows that differ from those in last. The new ones get the given revision.
func readRows(file string, text []byte, base *rowBase, last map[string]*row, revision uint64) tableEdit {
	var edit tableEdit
	inFile := newLoader(file, nil).inFile
	root, err := tableLimits.Parse(file, text)
	switch {
	case err != nil:
		edit.problems.add(inFile(lineOf(err), nil), "%v", err)
	case root.Kind == document.Null:
		edit.problems.add(inFile(0, nil), "is empty; give it a row, or write {} in YAML or JSON for a table with none")
	case root.Kind != document.Map:
		edit.problems.add(inFile(0, nil), "must be a map by name, not a list or a single value; make each destination's name a key")
	case len(root.Fields) > maxRows:
		edit.problems.add(inFile(0, nil), "has %d rows, and the limit is %d; divide the destinations among connectors", len(root.Fields), maxRows)
	}
	if len(edit.problems) > 0 {
		return edit
	}

	edit.rows = make(map[string]*row, len(root.Fields))
	reader := newRowReader(file, base)
	firstLines := make(map[string]int, len(root.Fields))
	for _, field := range root.Fields {
		name := field.Key
		fingerprint := sha256.Sum256(appendNode(nil, field.Value))
		firstLine, repeated := firstLines[name]
		switch {
		case len(edit.problems) >= maxTableProblems:
			edit.problems.add(inFile(0, nil), "was not read beyond line %d; fix the problems so far", field.Line)
			return edit
		case name == "" || len(name) > maxNameBytes:
			edit.problems.add(inFile(field.Line, []string{name}), "is a name that no record can have; use 1 to %d bytes", maxNameBytes)
		case repeated:
			edit.problems.add(inFile(field.Line, []string{name}), "is a duplicate of the row on line %d; keep one of them", firstLine)
			continue
		case last[name] != nil && last[name].fingerprint == fingerprint:
			edit.rows[name] = last[name]
		default:
			decoded, l := reader.read(&field)
			edit.add(name, decoded, l)
			if decoded != nil {
				decoded.fingerprint = fingerprint
				decoded.route.Revision = revision
			}
		}
		firstLines[name] = field.Line
	}
	return edit
}

func (e *tableEdit) add(name string, decoded *row, l *loader) {
	if len(l.problems) == 0 {
		e.rows[name] = decoded
		return
	}
	e.problems = append(e.problems, l.problems...)
	e.badFiles = append(e.badFiles, l.badFiles...)
	for _, f := range l.files { // a certificate and a key can each be valid, and still not match
		e.badFiles = append(e.badFiles, f.path)
	}
}

// appendNode serializes a value without its line numbers, so that a row keeps its fingerprint when it moves in the file.
func appendNode(to []byte, node *document.Node) []byte {
	to = appendText(append(to, byte(node.Kind)), node.Text)
	to = binary.AppendUvarint(to, uint64(len(node.Items)+len(node.Fields)))
	for _, item := range node.Items {
		to = appendNode(to, item)
	}
	for _, field := range node.Fields {
		to = appendNode(appendText(to, field.Key), field.Value)
	}
	return to
}

// appendText appends text with its length before it, so that different lists of texts never give the same bytes.
func appendText(to []byte, text string) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}
