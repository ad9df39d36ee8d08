package baseline

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"credence/internal/traffic"
)

// A location's traffic may have as many points as a table has columns, and as many values as it has numbers.
const maxPoints, maxValues = 16_384, 100_000_000

type pointKey struct {
	host  netip.Addr
	unit  uint16
	kind  traffic.PointKind
	index uint32
}

// name is that of the point's signal.
func (k pointKey) name() string { return fmt.Sprintf("%s %d %d %d", k.host, k.unit, k.kind, k.index) }

// pointNamed is the inverse of name. A damaged one gives a key that no point has.
func pointNamed(name string) (k pointKey) {
	var host string
	if _, err := fmt.Sscan(name, &host, &k.unit, &k.kind, &k.index); err == nil {
		k.host, _ = netip.ParseAddr(host)
	}
	return k
}

// eachValue visits the points that a device reports.
func eachValue(m *traffic.Message, visit func(pointKey, *traffic.Point)) {
	if !m.Role.FromServer() || isBroadcast(m) {
		return
	}
	for i := range m.Points {
		if p := &m.Points[i]; p.Kind != traffic.OtherPoint && p.Kind != traffic.RelayCommand && p.Kind != traffic.SetPoint && isValue(p.Value) {
			visit(pointKey{m.Src.Addr(), m.SrcUnit, p.Kind, p.Index}, p)
		}
	}
}

// point has one value until it moves, and then one for each row. Most points of a grid are switches at rest.
type point struct {
	column
	// before ended the last window.
	latest, before float64
	readings       extent
	// first is the row of its first reading.
	first int
	moves bool
}

// valueLearner makes a table of the points' latest values, with a row for each window.
type valueLearner struct {
	points []point
	places map[pointKey]int
	// room is how many values the points that move may have.
	room, rows int
	starts     []int
	excess     *Excess
}

func (l *valueLearner) add(key pointKey, p *traffic.Point) {
	at, known := l.places[key]
	if !known && len(l.points) == maxPoints {
		l.excess.Readings++
		return
	}
	if !known {
		at, l.places[key] = len(l.points), len(l.points)
		title := fmt.Sprintf("%s of %s (unit %d)", pointName(p), key.host, key.unit)
		l.points = append(l.points, point{column: column{name: key.name(), title: title, host: key.host}, before: p.Value, readings: noReadings, first: l.rows})
	}
	l.points[at].latest = p.Value
	l.points[at].readings.add(p.Value)
}

// endWindow takes whether the window came after a pause.
func (l *valueLearner) endWindow(fresh bool) {
	moving := 0
	for i := range l.points {
		p := &l.points[i]
		if _, by := p.readings.stray(p.before, p.latest); by > p.swing {
			p.swing = by
		}
		p.before, p.readings = p.latest, noReadings
		if p.moves = p.moves || p.values != nil && p.latest != p.values[0]; p.moves {
			moving++
		}
	}
	if moving*(l.rows+1) > l.room {
		l.excess.Windows++
		return
	}
	if fresh {
		l.starts = append(l.starts, l.rows)
	}
	for i := range l.points {
		if p := &l.points[i]; p.moves || p.values == nil {
			if len(p.values) == 1 {
				p.values = slices.Repeat(p.values, l.rows)
			}
			p.values = append(p.values, p.latest)
		}
	}
	l.rows++
}

func (l *valueLearner) result(window time.Duration) *table {
	t := &table{rows: l.rows, step: window, spacing: [2]time.Duration{window, pauseSteps * window}, starts: l.starts}
	for _, p := range l.points {
		if isLong(p.first, l.rows) {
			p.absent = [][2]int{{0, p.first}}
		}
		if p.values != nil {
			t.columns = append(t.columns, p.column)
		}
	}
	t.sort()
	return t
}
