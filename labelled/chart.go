package labelled

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"math"
	"strings"
	"unicode"
)

// A Panel is one report in a chart.
type Panel struct {
	Title  string
	Report *Report
}

// A panel's sizes, in pixels.
const (
	plotSize    = 280
	plotLeft    = 64
	plotTop     = 64
	panelWidth  = plotLeft + plotSize + 36
	panelHeight = plotTop + plotSize + 76
)

// WriteChart draws reliability charts as SVG, two to a row. Each has a bar for each of a report's
// bins, as high as the share of its answers that were right, and a mark at their mean probability.
func WriteChart(w io.Writer, panels ...Panel) error {
	var svg bytes.Buffer
	width, height := min(len(panels), 2)*panelWidth, (len(panels)+1)/2*panelHeight
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d"`, width, height)
	svg.WriteString(` font-family="sans-serif" font-size="11" text-anchor="middle" fill="#222">` + "\n")
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	for i, panel := range panels {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", i%2*panelWidth+plotLeft, i/2*panelHeight+plotTop)
		panel.draw(&svg)
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	_, err := svg.WriteTo(w)
	return err
}

// draw has its origin at the plot's top left.
func (p Panel) draw(svg *bytes.Buffer) {
	text := func(x, y float64, attributes, content string) {
		fmt.Fprintf(svg, `<text x="%.1f" y="%.1f" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(content))
	}
	line := func(x1, y1, x2, y2 float64, attributes string) {
		fmt.Fprintf(svg, `<path d="M%.1f %.1fL%.1f %.1f" %s/>`+"\n", x1, y1, x2, y2, attributes)
	}
	yOf := func(share float64) float64 { return plotSize * (1 - share) }

	text(plotSize/2, -42, `font-size="13" font-weight="bold"`, shortened(p.Title))
	text(plotSize/2, -25, "", fmt.Sprintf("%d rows, %v right, calibration error %.3f",
		len(p.Report.Results), p.Report.Accuracy(), p.Report.CalibrationError()))
	for tick := 0; tick <= 100; tick += 20 {
		share := float64(tick) / 100
		line(0, yOf(share), plotSize, yOf(share), `stroke="#ddd"`)
		text(-6, yOf(share)+4, `text-anchor="end"`, fmt.Sprint(tick, "%"))
		text(plotSize*share, plotSize+16, "", fmt.Sprint(tick, "%"))
	}
	text(plotSize/2, plotSize+34, "", "Probability of the answer")
	text(plotSize/2, plotSize+52, `fill="#666"`, "A bar should end at its orange mark. A pale one has few rows.")
	text(-plotSize/2, -44, `transform="rotate(-90)"`, "Answers that were right")
	text(-6, -6, `text-anchor="end" fill="#666" font-size="9"`, "rows")
	line(0, plotSize, plotSize, 0, `stroke="#999" stroke-dasharray="4 3"`)

	bins := p.Report.Bins()
	width := plotSize / float64(len(bins))
	for i, bin := range bins {
		if bin.Total == 0 {
			continue
		}
		left, rows := float64(i)*width, float64(bin.Total)
		top, mark := yOf(float64(bin.Right)/rows), yOf(bin.Expected/rows)
		opacity := min(0.15+math.Sqrt(rows)/10, 0.85)
		fmt.Fprintf(svg, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="#2b6cb0" opacity="%.2f"/>`+"\n",
			left+1, top, width-2, plotSize-top, opacity)
		line(left, mark, left+width, mark, `stroke="#e8710a" stroke-width="2.5"`)
		text(left+width/2, -6, `fill="#666" font-size="9"`, fmt.Sprint(bin.Total))
	}
}

// shortened fits a title to a panel, and leaves out what XML cannot hold.
func shortened(title string) string {
	const most = 44
	runes := []rune(strings.Join(strings.FieldsFunc(title, func(r rune) bool { return !unicode.IsPrint(r) }), " "))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}
