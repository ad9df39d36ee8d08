package report

import "credence/internal/tabular"

// Chart is drawn in the browser from its JSON, by web/static/chart.js.
type Chart struct {
	Title string `json:"title"`
	// Caption is drawn inside the picture, so that a download keeps it.
	Caption string   `json:"caption,omitempty"`
	X       Axis     `json:"x"`
	Y       Axis     `json:"y"`
	Series  []Series `json:"series"`
	// Short makes a flat strip, for charts that are stacked.
	Short bool `json:"short,omitempty"`
	// Picks is the key of the control that a click sets to a point's Pick.
	Picks string `json:"picks,omitempty"`
}

// Scale is how an axis maps values to places.
type Scale string

// The scales. Time values are Unix milliseconds.
const (
	Linear   Scale = "linear"
	Log      Scale = "log"
	Time     Scale = "utc"
	Category Scale = "band"
)

// Axis is one axis. Without a Domain it covers the data.
type Axis struct {
	Label  string    `json:"label"`
	Scale  Scale     `json:"scale,omitempty"`
	Domain []float64 `json:"domain,omitempty"`
}

// Mark is how a series is drawn.
type Mark string

// The marks.
const (
	// Line joins points, in a band from Low to High.
	Line Mark = "line"
	// Steps holds each Y, and a band, from X to End.
	Steps Mark = "steps"
	// Dots draws points, with whiskers from Low to High.
	Dots Mark = "dots"
	// Bars rise from 0 to each Y, on an axis of categories.
	Bars Mark = "bars"
	// Spans shades the chart's height from X to End, or from Low to High if given.
	Spans Mark = "spans"
	// Lanes draws a bar from X to End in the lane Y, on a vertical axis of categories. A click goes to its Pick.
	Lanes Mark = "lanes"
	// Level is a horizontal line at each Y.
	Level Mark = "level"
	// Strands are the lines of parallel coordinates, each ended by an empty
	// point. Y is a height on the axis X, and Note the value there.
	Strands Mark = "strands"
	// Labels writes each Note at its point, and has no entry in the legend.
	Labels Mark = "labels"
)

// Colour is a place in the palette, from 0, or one of the named colours.
type Colour int

// The colours with a meaning.
const (
	Ink    Colour = -1
	Muted  Colour = -2
	Danger Colour = -3
)

// Series is one entry of a chart's legend.
type Series struct {
	Name   string  `json:"name"`
	Mark   Mark    `json:"mark"`
	Colour Colour  `json:"colour"`
	Dashed bool    `json:"dashed,omitempty"`
	Points []Point `json:"points"`
}

// Point is one datum. Cells keep NaN out of the JSON.
type Point struct {
	X    tabular.Cell `json:"x,omitzero"`
	End  tabular.Cell `json:"end,omitzero"`
	Y    tabular.Cell `json:"y,omitzero"`
	Low  tabular.Cell `json:"low,omitzero"`
	High tabular.Cell `json:"high,omitzero"`
	// Note is added to the tooltip.
	Note string `json:"note,omitempty"`
	Pick string `json:"pick,omitempty"`
}
