package benchmark

import (
	"errors"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	chartWidth = 820
	margin     = 24
	barLeft    = 300 // titles end before it
	barRoom    = 320 // for the longest bar; its figure comes after
	barHeight  = 14
	barPitch   = 17
	rowGap     = 9
)

// The light colours are attributes, for viewers without CSS. The chart has a card
// of its own, so it is legible on a page whose scheme is not the system's.
const chartStyle = `<style>@media (prefers-color-scheme: dark) {
.card{fill:#0d1117;stroke:#30363d} .ink{fill:#e6edf3} .soft{fill:#9198a1} .ours{fill:#3fb950} .theirs{fill:#484f58}
}</style>`

var lightColours = map[string]string{"ink": "#1f2328", "soft": "#59636e", "ours": "#2a8a43", "theirs": "#c4ccd4"}

// A panel is bars on one scale.
type panel struct {
	title, caption string
	rows           []chartRow
}

type chartRow struct {
	title string
	bars  []bar
}

type bar struct {
	class          string
	value          float64
	figure, remark string
	low, high      float64 // of a whisker, if high is not zero
}

// WriteChart writes the report as SVG: each model against its fastest peers or,
// with none, its rates and times.
func (r Report) WriteChart(w io.Writer) error {
	panels := []panel{r.accuracyPanel()}
	for _, result := range r.Results {
		panels = append(panels, result.panels()...)
	}
	panels = slices.DeleteFunc(panels, func(p panel) bool { return len(p.rows) == 0 })
	if len(panels) == 0 {
		return errors.New("no row was measured, so there is nothing to chart")
	}
	c := canvas{y: margin}
	for _, p := range panels {
		c.panel(p)
	}
	c.text(margin, c.y+6, "soft", `font-size="12"`, r.Machine.String())
	height := c.y + 6 + margin
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="13">
<title>Sapwood's benchmark</title>
%s
<rect class="card" x="0.5" y="0.5" width="%d" height="%d" rx="8" fill="#fff" stroke="#d1d9e0"/>
%s</svg>
`, chartWidth, height, chartStyle, chartWidth-1, height-1, &c.body)
	return err
}

func (r Report) accuracyPanel() panel {
	p := panel{title: "Accuracy", caption: "on the labelled examples; longer is better"}
	for _, result := range r.Results {
		if a := result.Accuracy; a != nil {
			share := 100 * a.share(a.Correct)
			p.rows = append(p.rows, chartRow{result.shortTitle(), []bar{{class: "ours", value: share, figure: fmt.Sprintf("%.1f%%", share), remark: "in " + Duration(a.P50)}}})
		}
	}
	return p
}

func (r Result) shortTitle() string { return r.title()[strings.LastIndexAny(r.title(), "/:")+1:] }

func (r Result) panels() []panel {
	title := r.shortTitle()
	if strings.HasPrefix(r.Model, "shape:") {
		title += ", random weights"
	}
	versus := panel{title: title, caption: "Sapwood's speed against each row's fastest peer; the whisker spans p10 to p90"}
	rates := panel{title: title, caption: "tokens a second on " + r.Device + "; longer is better"}
	times := panel{title: title, caption: "median time on " + r.Device + "; shorter is better"}
	for _, row := range r.Rows {
		switch family, _, _ := strings.Cut(row.Name, "-"); {
		case row.Skipped != "" || slices.Contains([]string{"load", "restart", "idle", "scale", "reference"}, family):
			// On the others' scale, these would hide them.
		case len(row.Versus) > 0:
			c := row.Versus[0]
			versus.rows = append(versus.rows, chartRow{row.Title, []bar{
				{class: "ours", value: c.Ratio, low: c.Low, high: c.High, figure: significant(c.Ratio) + "×", remark: row.speed(row.P50)},
				{class: "theirs", value: 1, remark: c.Name + ", " + row.speed(c.P50)},
			}})
		case row.Unit == "tokens":
			rates.rows = append(rates.rows, chartRow{row.Title, []bar{{class: "ours", value: row.Rate, figure: significant(row.Rate)}}})
		default:
			times.rows = append(times.rows, chartRow{row.Title, []bar{{class: "ours", value: row.P50, figure: Duration(row.P50)}}})
		}
	}
	return []panel{versus, rates, times}
}

// speed puts a side's time as the row's own is usually read.
func (r Row) speed(milliseconds float64) string {
	if r.Rate == 0 {
		return Duration(milliseconds)
	}
	r.Rate *= r.P50 / milliseconds
	return r.rate()
}

// A canvas is drawn from the top down.
type canvas struct {
	body strings.Builder
	y    int
}

func (c *canvas) panel(p panel) {
	c.text(margin, c.y+14, "ink", `font-size="16" font-weight="600"`, p.title)
	c.text(margin, c.y+33, "soft", `font-size="12"`, p.caption)
	c.y += 48
	longest := 1e-9
	for _, row := range p.rows {
		for _, b := range row.bars {
			longest = max(longest, b.value, b.high)
		}
	}
	for _, row := range p.rows {
		c.text(barLeft-12, c.y+(len(row.bars)-1)*barPitch/2+12, "ink", `text-anchor="end"`, row.title)
		for _, b := range row.bars {
			c.bar(b, barRoom/longest)
		}
		c.y += rowGap
	}
	c.y += 14
}

func (c *canvas) bar(b bar, scale float64) {
	c.box(b.class, barLeft, float64(c.y), max(b.value*scale, 1), barHeight)
	if b.high > 0 {
		c.box("ink", barLeft+b.low*scale, float64(c.y)+barHeight/2-0.75, (b.high-b.low)*scale, 1.5)
	}
	x := barLeft + int(max(b.value, b.high)*scale) + 8
	if b.figure != "" {
		c.text(x, c.y+12, "ink", `font-weight="600"`, b.figure)
		x += 8*len([]rune(b.figure)) + 8
	}
	c.text(x, c.y+12, "soft", `font-size="12"`, b.remark)
	c.y += barPitch
}

func (c *canvas) box(class string, x, y, width, height float64) {
	fmt.Fprintf(&c.body, `<rect class="%s" fill="%s" x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.1f"/>`+"\n", class, lightColours[class], x, y, width, height, min(2, height/2))
}

func (c *canvas) text(x, y int, class, attributes, text string) {
	if text != "" {
		fmt.Fprintf(&c.body, `<text class="%s" fill="%s" x="%d" y="%d" %s>%s</text>`+"\n", class, lightColours[class], x, y, attributes, html.EscapeString(text))
	}
}
