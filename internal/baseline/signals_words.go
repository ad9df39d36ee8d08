package baseline

import (
	"fmt"
	"math"
	"strconv"
)

func (w *signalWatch) relationFinding(strength float64) Finding {
	if strength < 1 {
		return Finding{Strength: strength}
	}
	first, second := 0, -1
	for i := range w.states {
		if off := w.states[i].off; off > w.states[first].off {
			first, second = i, first
		} else if i != first && (second < 0 || off > w.states[second].off) {
			second = i
		}
	}
	basis := "the other signals imply"
	if len(w.List) == 1 {
		basis = "its past implies"
	}
	residual := w.states[first].worst
	found := w.List[first].finding(strength, "%s is %s %s what %s", w.List[first].label(), short(math.Abs(residual)), side(residual), basis)
	if second >= 0 && w.states[second].off > w.states[first].off/2 {
		found.Reason += fmt.Sprintf(", and %s is off too", w.List[second].label())
	}
	// Which signal is off most changes from row to row, and the cause does not.
	found.Topic = Topic{}
	return found
}

// label names what is judged of a signal.
func (s *Signal) label() string {
	if s.Counts {
		return "the increase of " + s.Title
	}
	return s.Title
}

// restFinding is that of a signal which has not moved for too many rows.
func (s *Signal) restFinding(state *signalState, rows int) Finding {
	strength := min(plain, float64(rows)/float64(s.MaxRest))
	if 2*state.missing > rows {
		return s.finding(strength, "%s has had no reading for %d rows", s.Title, state.missing)
	}
	return s.finding(strength, "%s has stood at %s for %d rows; it had never rested for more than %d",
		s.label(), number(state.value), rows+1, (s.MaxRest-frozenRows)/frozenFactor)
}

func (s *Signal) finding(strength float64, format string, args ...any) Finding {
	if strength < 1 {
		return Finding{Strength: strength}
	}
	found := Finding{Strength: strength, Reason: fmt.Sprintf(format, args...), Signal: s.label(), Topic: Topic{Name: s.label()}}
	if s.Host.IsValid() {
		found.Hosts = []string{s.Host.String()}
	}
	return found
}

func (s *Signal) boundFinding(strength float64, measure int, x, seen, value float64) Finding {
	// A mean gets no more decimals than matter within the range.
	unit := math.Pow(10, math.Floor(math.Log10(s.span()))-2)
	level := func(mean float64) string { return number(math.Round(mean/unit) * unit) }
	switch {
	case s.Counts && value < 0:
		return s.finding(strength, "%s fell by %s; it had only counted up", s.Title, number(-value))
	case measure == ofStep && x < 0:
		return s.finding(strength, "%s fell by %s in one row, to %s; it had never fallen by more than %s", s.label(), short(-x), number(value), short(math.Abs(seen)))
	case measure == ofStep:
		return s.finding(strength, "%s rose by %s in one row, to %s; it had never risen by more than %s", s.label(), short(x), number(value), short(seen))
	case s.Drifts:
		return s.finding(strength, "%s is %s, which is %s %s its recent mean; the most had been %s",
			s.label(), number(value), short(math.Abs(x)), side(x), short(math.Abs(seen)))
	case measure == ofLevel:
		return s.finding(strength, "%s has kept at about %s; it had never stayed %s %s", s.label(), level(x), side(x-seen), level(seen))
	}
	return s.finding(strength, "%s is %s; it had never been %s %s", s.label(), number(value), side(x-seen), number(seen))
}

func side(difference float64) string {
	if difference < 0 {
		return "below"
	}
	return "above"
}

// number rounds a value, and short a difference.
func number(x float64) string { return rounded(x, 5) }
func short(x float64) string  { return rounded(x, 2) }

func rounded(x float64, digits int) string {
	if math.Abs(x) < 1e-12 {
		return "0"
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return fmt.Sprint(x)
}
