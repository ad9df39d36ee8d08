package main

import (
	"bytes"
	"math"
	"net/netip"
	"strconv"
	"time"

	"credence/internal/tabular"
	"credence/internal/testbed/features"
	"credence/internal/traffic"
)

// A capture's rows hold no text from the file, so they need no quoting.
const messageHeader = "time,source,source_port,destination,destination_port,link_source,link_destination," +
	"function,function_name,sequence,retransmission,length,objects,values,protocol\n"

// rowWriter appends the row of a message, if it has one.
type rowWriter struct {
	extractor *features.Extractor
	// date is the text of second, which many rows share.
	second int64
	date   []byte
}

func (w *rowWriter) appendMessage(line []byte, message *traffic.Message) []byte {
	if message.Role == traffic.Claim {
		return line
	}
	line = append(w.appendTime(line, message.Time), ',')
	for _, end := range []netip.AddrPort{message.Src, message.Dst} {
		line = appendNumber(append(end.Addr().AppendTo(line), ','), end.Port(), ',')
	}
	line = appendNumber(appendNumber(line, message.SrcUnit, ','), message.DstUnit, ',')
	line = append(append(appendNumber(line, message.Function.Code, ','), message.Function.Name...), ',')
	line = appendNumber(line, message.Sequence, ',')
	line = append(strconv.AppendBool(line, message.Retransmission), ',')
	line = appendNumber(line, message.Length, ',')
	for i, object := range message.Objects {
		if line = appendWord(line, object); i == 0 && message.Range.Count > 0 {
			line = appendNumber(append(line, '['), message.Range.First, '-')
			line = appendNumber(line, message.Range.First+message.Range.Count-1, ']')
		}
		line = append(line, ' ')
	}
	line = endList(line)
	mixesTypes := message.Protocol == "DNP3"
	for i := range message.Points {
		point := &message.Points[i]
		if mixesTypes {
			line = append(line, point.Type...)
		} else if i == 0 {
			line = appendWord(line, point.Type)
		}
		line = appendNumber(append(line, '['), point.Index, ']')
		line = appendValue(append(line, '='), point)
	}
	return append(append(endList(line), message.Protocol...), '\n')
}

// appendWord leaves the space to part a list's items.
func appendWord(line []byte, name string) []byte {
	line = append(line, name...)
	for i := len(line) - len(name); i < len(line); i++ {
		if line[i] == ' ' {
			line[i] = '_'
		}
	}
	return line
}

// appendTime gives time.RFC3339Nano.
func (w *rowWriter) appendTime(line []byte, nanoseconds int64) []byte {
	at := time.Unix(0, nanoseconds)
	if w.date == nil || at.Unix() != w.second {
		w.second, w.date = at.Unix(), at.UTC().AppendFormat(w.date[:0], "2006-01-02T15:04:05")
	}
	// A leading 1 keeps the fraction's zeros, and makes way for the point.
	line = strconv.AppendInt(append(line, w.date...), int64(1e9+at.Nanosecond()), 10)
	line[len(line)-10] = '.'
	return append(bytes.TrimSuffix(bytes.TrimRight(line, "0"), []byte(".")), 'Z')
}

// appendNumber writes short numbers in place, as strconv's copying takes a fifth of the time for Modbus.
func appendNumber[N ~uint8 | ~uint16 | ~uint32](line []byte, number N, after byte) []byte {
	n := uint32(number)
	digit := func(place uint32) byte { return '0' + byte(n/place%10) }
	switch {
	case n < 10:
		return append(line, digit(1), after)
	case n < 100:
		return append(line, digit(10), digit(1), after)
	case n < 1000:
		return append(line, digit(100), digit(10), digit(1), after)
	case n < 10000:
		return append(line, digit(1000), digit(100), digit(10), digit(1), after)
	case n < 100000:
		return append(line, digit(10000), digit(1000), digit(100), digit(10), digit(1), after)
	}
	return append(strconv.AppendUint(line, uint64(n), 10), after)
}

// appendValue uses the fewest digits that give back the number on the wire.
func appendValue(line []byte, p *traffic.Point) []byte {
	switch {
	case p.Value == float64(uint32(p.Value)):
		return appendNumber(line, uint32(p.Value), ' ')
	case math.Abs(p.Value) <= math.MaxUint32 && p.Value == math.Trunc(p.Value):
		line = strconv.AppendInt(line, int64(p.Value), 10)
	case p.Single:
		line = strconv.AppendFloat(line, p.Value, 'g', -1, 32)
	default:
		line = strconv.AppendFloat(line, p.Value, 'g', -1, 64)
	}
	return append(line, ' ')
}

func endList(line []byte) []byte {
	return append(bytes.TrimSuffix(line, []byte(" ")), ',')
}

func featureHeader() []byte {
	line := []byte("time")
	for _, column := range features.Columns {
		line = append(append(line, ','), column.Name...)
	}
	return append(line, '\n')
}

func (w *rowWriter) appendFeatures(line []byte, message *traffic.Message) []byte {
	row := w.extractor.Observe(message)
	if row == nil {
		return line
	}
	line = w.appendTime(line, row.Time)
	for _, value := range row.Values {
		line = append(append(line, ','), tabular.Number(value).String()...)
	}
	return append(line, '\n')
}
