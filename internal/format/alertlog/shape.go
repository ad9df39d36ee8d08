package alertlog

import (
	"slices"
	"strings"

	"credence/internal/format/table"
)

// mostStates is how many words a column may have and still hold a node's states.
const mostStates = 6

// isFlag reports whether a cell is one of the usual ways to write a node's state.
func isFlag(cell string) bool {
	switch strings.ToLower(cell) {
	case "0", "1", "0.0", "1.0", "true", "false", "t", "f", "yes", "no", "y", "n", "x", "✓", "✔", "on", "off",
		"compromised", "safe", "attack", "normal", "alert", "ok":
		return true
	}
	return false
}

// couldBeSample reports whether one row leaves open what its table holds.
func (l layout) couldBeSample(row []string) bool {
	signature := row[l.signature()]
	if l.sureSignature() < 0 && count(row, isFlag) > 1 {
		return true
	}
	isCount := len(signature) <= 2 && isID(signature)
	return signature == "" || isFlag(signature) || isCount || count(row, func(cell string) bool { return cell == signature }) > 2
}

// shape counts a table's columns by what they hold.
type shape struct {
	// A node's column holds flags, counts, or a few words that other nodes share.
	nodes                   int
	times, addresses, texts int
	// The varied columns have more values than a node has states.
	variedTexts, variedNumbers int
	// signed is set if a column that is named as a signature's holds no node.
	signed bool
}

// holdAlerts tells a row per alert from a column per node.
func (l layout) holdAlerts(rows [][]string) bool {
	if len(rows) == 0 {
		return l.sureSignature() >= 0
	}
	s, namesHosts := l.shapeOf(rows), l.namesHosts(-1)
	switch {
	case s.signed:
		return s.times+s.addresses+s.variedNumbers > 0 || namesHosts
	case s.texts+s.addresses < s.nodes:
		return false
	case s.times > 0:
		return s.texts+s.addresses > 0
	}
	return s.texts > 0 && s.addresses > 0 || s.variedTexts > 0 && (s.variedNumbers > 0 || namesHosts)
}

func (l layout) shapeOf(rows [][]string) (s shape) {
	columns := make([][]string, len(rows[0]))
	// users counts the columns of few words in which a word occurs.
	users := map[string]int{}
	for i := range columns {
		columns[i] = columnOf(rows, i)
		if words := distinct(columns[i]); len(words) <= mostStates {
			for _, word := range words {
				users[word]++
			}
		}
	}
	for i, cells := range columns {
		words := distinct(cells)
		varied, numeric := len(words) > mostStates, mostly(cells, table.IsNumber)
		isShared := !varied && !l.namesHosts(i) && mostly(words, func(word string) bool { return users[word] > 1 })
		switch {
		case len(cells) == 0:
		case mostly(cells, isEndpoint):
			s.addresses++
		case mostly(cells, isDate) || i == l.index(fieldTime, fieldSeconds, fieldDate) && !isStates(cells) && (numeric || varied):
			s.times++
		case isStates(cells) || isShared:
			s.nodes++
		case i == l.sureSignature() && (varied || !numeric || l.namesHosts(-1)):
			s.signed = true
		case numeric && varied:
			s.variedNumbers++
		case !numeric:
			// Texts that never repeat name rows, not signatures.
			if s.texts++; varied && len(words) < len(cells) {
				s.variedTexts++
			}
		}
	}
	return s
}

// namesHosts reports whether the header says that a column holds hosts. Column -1 is any.
func (l layout) namesHosts(index int) bool {
	return slices.ContainsFunc(l.columns, func(c column) bool {
		return fieldSource <= c.field && c.field <= fieldVagueHost && (index < 0 || index == c.index)
	})
}

// columnOf returns a column's filled cells.
func columnOf(rows [][]string, index int) (cells []string) {
	for _, row := range rows {
		if !isUnstated(row[index]) {
			cells = append(cells, row[index])
		}
	}
	return cells
}

func distinct(cells []string) []string { return slices.Compact(slices.Sorted(slices.Values(cells))) }

func count(cells []string, is func(string) bool) (n int) {
	for _, cell := range cells {
		if is(cell) {
			n++
		}
	}
	return n
}

func mostly(cells []string, is func(string) bool) bool { return 2*count(cells, is) > len(cells) }

func isStates(cells []string) bool { return mostly(cells, isFlag) }

func isEndpoint(cell string) bool {
	return strings.ContainsAny(cell, ".:") && isAddress(ParseHost(cell))
}

func isDate(cell string) bool {
	const shortestUnixTime = 10
	if len(cell) < shortestUnixTime || table.IsNumber(cell) && table.CountDigits(cell) < shortestUnixTime {
		return false
	}
	_, err := new(Reader).readStamp(cell)
	return err == nil || isSnortTime(cell)
}
