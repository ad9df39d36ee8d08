package fusion

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"credence/internal/halt"
)

// Scores is what the sources say about a stretch of time.
type Scores struct {
	// Sources are sorted by name.
	Sources []SourceScores `json:"sources"`
	// Lost holds the ascending times of rows that have no score. Their windows still count.
	Lost []int64 `json:"lost,omitempty"`
}

// SourceScores holds one source's probability of an attack for each of its rows.
type SourceScores struct {
	// Name is a location, or a location and a domain as in "router/cyber".
	Name string `json:"name"`
	// Times holds each row's Unix time in nanoseconds, ascending.
	Times  []int64   `json:"times,omitempty"`
	Scores []float64 `json:"scores,omitempty"`
	// Rating is nil if the source was not rated.
	Rating *Rating `json:"rating,omitempty"`
}

// ViewMark parts a location from one of a baseline's views in a source's name.
const ViewMark = " · "

// LocationOf returns the location in a source's name.
func LocationOf(name string) string {
	if at := strings.LastIndex(name, ViewMark); at >= 0 {
		return name[:at]
	}
	if location, found := strings.CutSuffix(name, "/cyber"); found {
		return location
	}
	return strings.TrimSuffix(name, "/physical")
}

// Sort puts the sources in order.
func (s Scores) Sort() {
	slices.SortStableFunc(s.Sources, func(a, b SourceScores) int { return strings.Compare(a.Name, b.Name) })
}

// Within returns the rows from one time to before another.
func (s Scores) Within(from, until int64) Scores {
	first, end := bounds(s.Lost, from, until)
	within := Scores{Lost: s.Lost[first:end]}
	for _, source := range s.Sources {
		first, end := bounds(source.Times, from, until)
		source.Times, source.Scores = source.Times[first:end], source.Scores[first:end]
		within.Sources = append(within.Sources, source)
	}
	return within
}

func bounds(times []int64, from, until int64) (first, end int) {
	end, _ = slices.BinarySearch(times, until)
	first, _ = slices.BinarySearch(times[:end], from)
	return first, end
}

// Keep returns the source with only some of its rows.
func (s SourceScores) Keep(wanted func(row int) bool) SourceScores {
	kept := SourceScores{s.Name, make([]int64, 0, len(s.Times)), make([]float64, 0, len(s.Times)), s.Rating}
	for row, t := range s.Times {
		if wanted(row) {
			kept.Times, kept.Scores = append(kept.Times, t), append(kept.Scores, s.Scores[row])
		}
	}
	return kept
}

// Spoken returns the source without the rows whose score is NaN.
func (s SourceScores) Spoken() SourceScores {
	return s.Keep(func(row int) bool { return !math.IsNaN(s.Scores[row]) })
}

// Check says why the source cannot be fused, if it cannot.
func (s SourceScores) Check() error {
	if len(s.Scores) != len(s.Times) {
		return fmt.Errorf("source %s: there are %d scores for %d times", s.Name, len(s.Scores), len(s.Times))
	}
	for row, score := range s.Scores {
		if !isProbability(score) {
			return fmt.Errorf("source %s: row %d: the score %g is not from 0 to 1", s.Name, row+1, score)
		}
		if row > 0 && s.Times[row] < s.Times[row-1] {
			return fmt.Errorf("source %s: row %d is earlier than the row before it", s.Name, row+1)
		}
	}
	return s.Rating.Check()
}

// Means yields, in order, the windows that hold or lost any row, with only their
// starts and sources. It raises the error of a source that fails its Check.
func (s Scores) Means(stop halt.Signal, length time.Duration) iter.Seq[Window] {
	return func(yield func(Window) bool) {
		for _, source := range s.Sources {
			halt.Raise(source.Check())
		}
		rest := Scores{slices.Clone(s.Sources), s.Lost}
		for first, found := rest.first(); found && yield(rest.take(WindowStart(first, length), length)); first, found = rest.first() {
			stop.Check()
		}
	}
}

// first returns the time of the earliest row, if there is one.
func (s Scores) first() (earliest int64, found bool) {
	if found = len(s.Lost) > 0; found {
		earliest = s.Lost[0]
	}
	for _, source := range s.Sources {
		if len(source.Times) > 0 && (!found || source.Times[0] < earliest) {
			earliest, found = source.Times[0], true
		}
	}
	return earliest, found
}

// take removes the rows of the earliest window, and returns it.
func (s *Scores) take(start int64, length time.Duration) Window {
	leads := func(times []int64) bool { return len(times) > 0 && uint64(times[0]-start) < uint64(length) }
	for leads(s.Lost) {
		s.Lost = s.Lost[1:]
	}
	w := Window{Start: time.Unix(0, start).UTC(), Sources: make([]SourceMean, 0, len(s.Sources))}
	for i := range s.Sources {
		source, sum, rows := &s.Sources[i], 0.0, 0
		for ; leads(source.Times[rows:]); rows++ {
			sum += source.Scores[rows]
		}
		if rows > 0 {
			w.Sources = append(w.Sources, SourceMean{source.Name, sum / float64(rows), 1})
			source.Times, source.Scores = source.Times[rows:], source.Scores[rows:]
		}
	}
	return w
}
