package main

import (
	"errors"
	"fmt"
	"html"
	"strings"
)

// panel compares the sinks in one figure of one case.
type panel struct {
	title, unit string
	name        string
	figure      figure
}

var panels = []panel{
	{"CPU, one request per record", "µs per record; less is better", "single", cpu},
	{"Rate, one request per record", "records per second; more is better", "single", rate},
	{"CPU, the same over TLS", "µs per record; less is better", "tls", cpu},
	{"Rate, the same over TLS", "records per second; more is better", "tls", rate},
	{"Peak memory", "MiB; less is better", "single", memory},
	{"Latency at the same load", "p99 in ms; less is better", "latency", p99},
	{"Rate when the target takes 20 ms", "records per second; more is better", "slow", rate},
	{"Rate when 1% of keys fail", "healthy records per second; more is better", "failing", rate},
	{"CPU, batches of 100", "µs per record; less is better", "batch", cpu},
	{"Stored to retry 64 KiB records", "KiB; less is better", "bytes", stored},
}

const (
	chartWidth, margin      = 860, 20
	labelWidth, barWidth    = 125, 205
	titleHeight, lineHeight = 44, 22
)

// The chart has a background of its own, because the page's theme can differ from the one that the browser reports to the image.
const chartStyle = `<style>
text { font: 13px system-ui, sans-serif; fill: #1f2328 } .title { font-weight: 600; font-size: 14px } .unit { fill: #59636e; font-size: 12px }
.page { fill: #ffffff } .other { fill: #9aa4af } .reseek { fill: #0969da }
@media (prefers-color-scheme: dark) {
text { fill: #e6edf3 } .unit { fill: #9198a1 } .page { fill: #0d1117 } .other { fill: #656c76 } .reseek { fill: #4493f8 }
}
</style>
`

// chart draws the panels that have figures, two abreast. Every bar starts at zero.
func (r *results) chart() string {
	var body strings.Builder
	drawn, top, bottom := 0, margin, margin
	for _, p := range panels {
		if drawn%2 == 0 {
			top = bottom
		}
		if drawing, lines := r.draw(p); lines > 0 {
			fmt.Fprintf(&body, "<g transform=\"translate(%d %d)\">\n%s</g>\n", margin+drawn%2*chartWidth/2, top, drawing)
			bottom = max(bottom, top+titleHeight+lines*lineHeight+margin)
			drawn++
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>reseek beside a bare Go loop and its peers</title>
%s<rect class="page" width="100%%" height="100%%" rx="6"/>
%s</svg>
`, chartWidth, bottom, chartStyle, &body)
}

func (r *results) draw(p panel) (drawing string, lines int) {
	var longest float64
	for _, sink := range allSinks {
		value, _ := r.median(p.name, sink, p.figure)
		longest = max(longest, value)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "<text class=\"title\" y=\"14\">%s</text><text class=\"unit\" y=\"32\">%s</text>\n",
		html.EscapeString(p.title), html.EscapeString(p.unit))
	for _, sink := range allSinks {
		value, err := r.median(p.name, sink, p.figure)
		if errors.Is(err, errNotRun) {
			continue
		}
		y := titleHeight + lines*lineHeight
		width := 0.0
		label := errFailed.Error()
		class := "other"
		if err == nil {
			width = max(barWidth*value/longest, 1)
			label = number(value)
		}
		if sink == reseekSink {
			class = "reseek"
		}
		fmt.Fprintf(&b, `<text y="%d">%s</text><rect class="%s" x="%d" y="%d" width="%.1f" height="16"/><text x="%.1f" y="%[1]d">%[8]s</text>`+"\n",
			y+13, sinkTitles[sink], class, labelWidth, y, width, labelWidth+width+6, label)
		lines++
	}
	return b.String(), lines
}
