package triage

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"credence/internal/halt"
	"credence/internal/lists"
)

const blockAlerts = 1 << 16

// Log puts alerts in time order. It packs them in sorted blocks, at about six bytes each.
type Log struct {
	kinds  catalogue[[2]string]
	hosts  catalogue[string]
	blocks [][]byte
	filled []record
	alerts int
}

type record struct {
	time                 Instant
	kind, source, target uint32
}

// catalogue numbers values.
type catalogue[T comparable] struct {
	values  []T
	numbers map[T]uint32
}

func (c *catalogue[T]) number(value T, keep func(T) T) uint32 {
	number, known := c.numbers[value]
	if !known {
		if c.numbers == nil {
			c.numbers = map[T]uint32{}
		}
		value, number = keep(value), uint32(len(c.values))
		c.numbers[value], c.values = number, append(c.values, value)
	}
	return number
}

// Add takes an alert of any time.
func (l *Log) Add(a Alert) {
	kind := l.kinds.number([2]string{a.Sensor, a.Signature}, func(kind [2]string) [2]string { return kind })
	l.filled = append(l.filled, record{a.Time, kind, l.hosts.number(a.Source, strings.Clone), l.hosts.number(a.Target, strings.Clone)})
	if l.alerts++; len(l.filled) == blockAlerts {
		l.pack()
	}
}

// Len counts the alerts.
func (l *Log) Len() int { return l.alerts }

// Names counts the different signatures and hosts.
func (l *Log) Names() int { return len(l.kinds.values) + len(l.hosts.values) }

// Has reports whether an alert names the host.
func (l *Log) Has(host string) bool {
	_, known := l.hosts.numbers[host]
	return known
}

// Seal makes the alerts so far ready for Merge.
func (l *Log) Seal() {
	l.pack()
	l.filled = nil
}

func (l *Log) pack() {
	if len(l.filled) == 0 {
		return
	}
	slices.SortFunc(l.filled, func(a, b record) int { return cmp.Compare(a.time, b.time) })
	block, previous := make([]byte, 0, 8*len(l.filled)), Instant(0)
	for _, r := range l.filled {
		block, previous = binary.AppendVarint(block, int64(r.time-previous)), r.time
		for _, number := range [...]uint32{r.kind, r.source, r.target} {
			block = binary.AppendUvarint(block, uint64(number))
		}
	}
	l.blocks, l.filled = append(l.blocks, slices.Clone(block)), l.filled[:0]
}

// cursor is at an alert of a block.
type cursor struct {
	Alert
	log  *Log
	rest []byte
}

func (c *cursor) next() bool {
	if len(c.rest) == 0 {
		return false
	}
	step, size := binary.Varint(c.rest)
	c.Time, c.rest = c.Time+Instant(step), c.rest[size:]
	var numbers [3]uint64
	for i := range numbers {
		numbers[i], size = binary.Uvarint(c.rest)
		c.rest = c.rest[size:]
	}
	kind, hosts := c.log.kinds.values[numbers[0]], c.log.hosts.values
	c.Sensor, c.Signature, c.Source, c.Target = kind[0], kind[1], hosts[numbers[1]], hosts[numbers[2]]
	return true
}

// Merge yields the alerts of sealed logs in time order. Several may read them at once.
func Merge(stop halt.Signal, logs ...*Log) iter.Seq[Alert] {
	return func(yield func(Alert) bool) {
		cursors := lists.NewHeap(func(a, b *cursor) bool { return a.Time < b.Time })
		for _, log := range logs {
			for _, block := range log.blocks {
				if c := (&cursor{log: log, rest: block}); c.next() {
					cursors.Push(c)
				}
			}
		}
		for cursors.Len() > 0 {
			// Logs are mostly in order, so a block stays off the heap for as long as it leads.
			c, more := cursors.Pop(), true
			for ; more && (cursors.Len() == 0 || c.Time <= cursors.First().Time); more = c.next() {
				if stop.Check(); !yield(c.Alert) {
					return
				}
			}
			if more {
				cursors.Push(c)
			}
		}
	}
}
