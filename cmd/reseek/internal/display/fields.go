package display

import (
	"fmt"
	"strings"
)

const labelWidth = 16

// Fields is a list of labelled values, wrapped to fit a terminal.
type Fields struct {
	Columns int // 0 does not wrap
	text    strings.Builder
}

// Add adds a value. An empty label continues the one before.
func (f *Fields) Add(label, format string, args ...any) {
	room, line := f.Columns-labelWidth, ""
	for word := range strings.SplitSeq(Line(fmt.Sprintf(format, args...)), " ") {
		if room > 0 && line != "" && textWidth(line+word) > room {
			f.writeLine(label, line)
			label, line = "", ""
		}
		line += word + " "
	}
	f.writeLine(label, line)
}

func (f *Fields) writeLine(label, line string) {
	fmt.Fprintf(&f.text, "%-*s%s\n", labelWidth, label, strings.TrimRight(line, " "))
}

func (f *Fields) String() string { return f.text.String() }
