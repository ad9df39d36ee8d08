package fusing

import (
	"strconv"
	"time"

	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/testbed"
)

// axis words a place in a recording: its time or, in a table without times, its row, counted from 1 below the header.
type axis struct{ untimed bool }

func (d *detail) axis() axis { return axis{d.Untimed} }

// value is what an export or a query holds.
func (a axis) value(t time.Time) string {
	if a.untimed {
		return strconv.FormatInt(t.UnixNano()/int64(testbed.RowStep), 10)
	}
	return t.Format(time.RFC3339Nano)
}

// end is the value of a span's end, which among rows is the last of them.
func (a axis) end(t time.Time) string {
	if a.untimed {
		t = t.Add(-testbed.RowStep)
	}
	return a.value(t)
}

func (a axis) label(t time.Time, layout string) string {
	if a.untimed {
		return "row " + a.value(t)
	}
	return t.Format(layout)
}

func (a axis) option(t time.Time) menu.Option {
	return menu.Option{Value: a.value(t), Label: a.label(t, "Jan 2, 15:04:05.999")}
}

// x places a Unix time in nanoseconds on a chart.
func (a axis) x(at int64) tabular.Cell {
	if a.untimed {
		return tabular.Number(float64(at) / float64(testbed.RowStep))
	}
	return tabular.Number(at / 1e6)
}

func (a axis) scale() report.Axis {
	if a.untimed {
		return report.Axis{Label: "Row"}
	}
	return report.Axis{Label: "Time (UTC)", Scale: report.Time}
}
