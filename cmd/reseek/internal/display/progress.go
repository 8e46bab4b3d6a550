package display

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// Progress draws a bar on a terminal, and nothing anywhere else or for a job that ends at once.
type Progress struct {
	out      io.Writer
	columns  int
	nextDraw time.Time
	drawn    bool
}

const drawInterval = 100 * time.Millisecond

// NewProgress returns a bar that is not yet drawn.
func NewProgress(out io.Writer) *Progress {
	columns, _ := Size(out)
	return &Progress{out: out, columns: columns, nextDraw: time.Now().Add(drawInterval)}
}

// Set shows that done of all are done.
func (p *Progress) Set(done, all int) {
	if p.columns == 0 || all == 0 || time.Now().Before(p.nextDraw) {
		return
	}
	const length = 30
	filled := length * min(done, all) / all
	line := fmt.Sprintf("[%s%s] %d of %d", strings.Repeat("#", filled), strings.Repeat("-", length-filled), done, all)
	fmt.Fprint(p.out, "\r"+truncate(line, p.columns-1)+"\x1b[K")
	p.nextDraw = time.Now().Add(drawInterval)
	p.drawn = true
}

// Clear takes the bar away.
func (p *Progress) Clear() {
	if p.drawn {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.drawn = false
	}
}
