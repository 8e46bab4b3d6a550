package scenario

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// Line is one line of an instance's log.
type Line struct {
	Text string
	// Attrs holds the fields, msg and level among them: strings unquoted, the
	// rest as JSON. It is nil if the line is not a JSON object.
	Attrs map[string]string
}

// Has reports whether the line has these attributes, given as names and values in turn.
func (l Line) Has(attrs ...string) bool {
	for pair := range slices.Chunk(attrs, 2) {
		if l.Attrs[pair[0]] != pair[1] {
			return false
		}
	}
	return true
}

// Log is a series of lines.
type Log []Line

// With returns the lines that have these attributes, given as names and values in turn.
func (log Log) With(attrs ...string) Log {
	return slices.DeleteFunc(slices.Clone(log), func(l Line) bool { return !l.Has(attrs...) })
}

// Containing returns the lines in which text occurs.
func (log Log) Containing(text string) Log {
	return slices.DeleteFunc(slices.Clone(log), func(l Line) bool { return !strings.Contains(l.Text, text) })
}

func (log Log) String() string {
	var text strings.Builder
	for _, l := range log {
		text.WriteString(l.Text + "\n")
	}
	return text.String()
}

// capture collects a process's output as lines.
type capture struct {
	mu      sync.Mutex
	partial []byte
	lines   Log
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.partial = append(c.partial, p...)
	for {
		line, rest, whole := bytes.Cut(c.partial, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		c.lines = append(c.lines, parseLine(line))
		c.partial = rest
	}
}

func (c *capture) log() Log {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.lines)
}

func parseLine(text []byte) Line {
	line := Line{Text: string(text)}
	var fields map[string]json.RawMessage
	if json.Unmarshal(text, &fields) != nil {
		return line
	}
	line.Attrs = make(map[string]string, len(fields))
	for name, raw := range fields {
		var value string
		if json.Unmarshal(raw, &value) != nil {
			value = string(raw)
		}
		line.Attrs[name] = value
	}
	return line
}
