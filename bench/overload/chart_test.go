package overload

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// chart is a row of panels with the same axes, whose y is a share. The first
// line of each is Staunch's.
type chart struct {
	title, xLabel, yLabel string
	xTicks                []float64
	xUnit                 string
	legend                []string
	panels                []panel
}

type panel struct {
	title string
	band  band
	lines [][]point
}

// band shades a span of x, if it has a label.
type band struct {
	label       string
	from, until float64
}

type point struct{ x, y float64 }

// The background is transparent, so every colour is a middle tone that shows on
// white and on black. The dashes tell lines apart without colour.
const ink = "#757e89"

var strokes = []string{
	`stroke="#2f81f7" stroke-width="3.5"`,
	`stroke="#e5534b" stroke-width="2"`,
	`stroke="#c98500" stroke-width="2" stroke-dasharray="8 4"`,
	`stroke="#1fa37a" stroke-width="2" stroke-dasharray="3 3"`,
	`stroke="#b767d9" stroke-width="2" stroke-dasharray="10 3 2 3"`,
}

const (
	chartWidth          = 860.0
	plotLeft, plotRight = 76.0, chartWidth - 24
	plotTop, plotBottom = 64.0, 304.0
	panelGap            = 32.0
	legendTop           = plotBottom + 76
	legendRow           = 24.0
)

type canvas struct{ strings.Builder }

func (c *canvas) text(x, y float64, attributes, text string) {
	fmt.Fprintf(c, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, attributes, html.EscapeString(text))
}

func (c *canvas) line(attributes string, points ...point) {
	pairs := make([]string, len(points))
	for i, p := range points {
		pairs[i] = fmt.Sprintf("%.1f,%.1f", p.x, p.y)
	}
	fmt.Fprintf(c, "<polyline points=\"%s\" fill=\"none\" stroke-linejoin=\"round\" %s/>\n", strings.Join(pairs, " "), attributes)
}

const centred = `text-anchor="middle"`

func yOf(share float64) float64 { return plotBottom - share*(plotBottom-plotTop) }

func (c *chart) save(t *testing.T, name string) {
	var body canvas
	body.text(plotLeft, 24, `font-size="17" font-weight="600"`, c.title)
	body.text((plotLeft+plotRight)/2, plotBottom+44, centred, c.xLabel)
	body.text(-(plotTop+plotBottom)/2, 20, centred+` transform="rotate(-90)"`, c.yLabel)
	for share := 0.0; share <= 1; share += 0.25 {
		body.text(plotLeft-8, yOf(share)+5, `text-anchor="end"`, fmt.Sprintf("%g%%", 100*share))
	}
	pitch := (plotRight - plotLeft + panelGap) / float64(len(c.panels))
	for i, p := range c.panels {
		c.drawPanel(&body, p, plotLeft+float64(i)*pitch, pitch-panelGap)
	}
	height := c.drawLegend(&body) + 16

	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]g" height="%[2]g" viewBox="0 0 %[1]g %[2]g" role="img" `+
		"font-family=\"system-ui, sans-serif\" font-size=\"14\" fill=%[3]q>\n<title>%[4]s</title>\n%[5]s</svg>\n", chartWidth, height, ink, html.EscapeString(c.title), body.String())
	if err := os.WriteFile(filepath.Join(*charts, name), []byte(svg), 0o644); err != nil {
		t.Error(err)
	}
}

func (c *chart) drawPanel(to *canvas, p panel, left, width float64) {
	low, high := slices.Min(c.xTicks), slices.Max(c.xTicks)
	xOf := func(x float64) float64 { return left + (x-low)/(high-low)*width }
	if p.title != "" {
		to.text(left+width/2, plotTop-14, centred+` font-weight="600"`, p.title)
	}
	if b := p.band; b.label != "" {
		fmt.Fprintf(to, "<rect x=\"%.1f\" y=\"%g\" width=\"%.1f\" height=\"%g\" opacity=\"0.14\"/>\n", xOf(b.from), plotTop, xOf(b.until)-xOf(b.from), plotBottom-plotTop)
		to.text(xOf((b.from+b.until)/2), plotTop-10, centred, b.label)
	}
	for share := 0.0; share <= 1; share += 0.25 {
		to.line(`stroke="`+ink+`" opacity="0.3"`, point{left, yOf(share)}, point{left + width, yOf(share)})
	}
	for _, x := range c.xTicks {
		to.line(`stroke="`+ink+`"`, point{xOf(x), plotBottom}, point{xOf(x), plotBottom + 5})
		to.text(xOf(x), plotBottom+21, centred, fmt.Sprintf("%g%s", x, c.xUnit))
	}
	// Staunch's wide line goes underneath, so that a peer that matches it shows.
	for i, line := range p.lines {
		placed := make([]point, len(line))
		for j, at := range line {
			placed[j] = point{xOf(at.x), yOf(at.y)}
		}
		to.line(strokes[i], placed...)
	}
}

func (c *chart) drawLegend(to *canvas) (bottom float64) {
	const sample, letter = 32.0, 7.5 // widths
	entry := sample + 20 + letter*float64(len(slices.MaxFunc(c.legend, func(a, b string) int { return len(a) - len(b) })))
	perRow := int((plotRight - plotLeft) / entry)
	for i, name := range c.legend {
		x := plotLeft + float64(i%perRow)*entry
		bottom = legendTop + float64(i/perRow)*legendRow
		to.line(strokes[i], point{x, bottom - 5}, point{x + sample, bottom - 5})
		to.text(x+sample+8, bottom, `text-anchor="start"`, name)
	}
	return bottom
}
