package features

import (
	"math"

	"credence/internal/traffic"
)

type pointID struct {
	index uint32
	kind  traffic.PointKind
}

// process follows the commands and measurements of every outstation.
type process struct {
	latest   map[station]map[pointID]float64
	commands recentCount
}

func (p *process) fill(row *Row, outstation station, message *traffic.Message) {
	latest := p.latest[outstation]
	if latest == nil {
		latest = map[pointID]float64{}
		p.latest[outstation] = latest
	}

	var opens bool
	var setPoint, analog, binary float64
	for _, point := range message.Points {
		if math.IsNaN(point.Value) || math.IsInf(point.Value, 0) {
			continue
		}
		opens = opens || point.Opens
		id := pointID{point.Index, point.Kind}
		before, known := latest[id]
		if known && before == point.Value {
			continue
		}
		latest[id] = point.Value
		if !known {
			continue
		}
		switch id.kind {
		case traffic.BinaryInput, traffic.DoubleBitInput, traffic.BinaryOutput:
			binary++
		case traffic.AnalogInput, traffic.AnalogOutput:
			analog = max(analog, relativeChange(before, point.Value))
		case traffic.SetPoint:
			setPoint = max(setPoint, relativeChange(before, point.Value))
		}
	}

	row.Values[functionCode] = float64(message.Function.Code)
	row.Values[commands] = p.commands.step(row.Time, message.Function.Commands && !message.Retransmission)
	row.Values[opensBreaker] = indicator(opens)
	row.Values[setPointJump] = setPoint
	row.Values[analogJump] = analog
	row.Values[binaryChanges] = binary
}

// relativeChange compares two unequal values on a scale of 0 to 2, free of units.
func relativeChange(a, b float64) float64 {
	scale := max(math.Abs(a), math.Abs(b))
	return math.Abs(a/scale - b/scale)
}
