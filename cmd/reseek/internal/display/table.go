package display

import (
	"io"
	"strings"
)

// sampleRows is how many rows are held back to choose the widths. A wider cell after that widens its column from there on.
const sampleRows = 200

// Table streams rows in aligned columns.
type Table struct {
	out     io.Writer
	columns int
	held    [][]string
	widths  []int
	flushed bool
	rows    int
}

// NewTable returns a table whose lines are cut to this many columns, unless that is 0. The
// first cell is never cut, since it is there to be copied. With no rows, nothing is written.
func NewTable(out io.Writer, columns int, headings ...string) *Table {
	return &Table{out: out, columns: columns, held: [][]string{headings}, widths: make([]int, len(headings))}
}

// Row adds a row, with a cell for each heading.
func (t *Table) Row(cells ...string) error {
	for i, cell := range cells {
		cells[i] = Line(cell)
	}
	t.rows++
	if t.flushed {
		return t.write(cells)
	}
	t.held = append(t.held, cells)
	if t.rows < sampleRows {
		return nil
	}
	return t.Flush()
}

// Flush writes the rows that were held back.
func (t *Table) Flush() error {
	if t.rows == 0 {
		return nil
	}
	held := t.held
	t.held = nil
	t.flushed = true
	for _, row := range held {
		for i, cell := range row {
			t.widths[i] = max(t.widths[i], textWidth(cell))
		}
	}
	for _, row := range held {
		if err := t.write(row); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) write(cells []string) error {
	var line strings.Builder
	for i, cell := range cells {
		line.WriteString(cell)
		if i < len(cells)-1 {
			t.widths[i] = max(t.widths[i], textWidth(cell))
			line.WriteString(strings.Repeat(" ", t.widths[i]-textWidth(cell)+2))
		}
	}
	text := strings.TrimRight(line.String(), " ")
	if t.columns > 0 {
		text = truncate(text, max(t.columns, textWidth(cells[0])+1))
	}
	_, err := io.WriteString(t.out, text+"\n")
	return err
}
