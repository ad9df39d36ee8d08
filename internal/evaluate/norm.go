package evaluate

import (
	"slices"
	"time"

	"credence/internal/detect"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/testbed"
)

// weighLog gives a log's job its features, and the norm that the other scenarios teach. No scenario
// is weighed by its own lesson: its labels would reach its features, and its calm would never look new.
func (j *job) weighLog(stop halt.Signal, others []labelled, settings Settings) {
	lengths := lists.Map(j.learned.Recordings, func(r *testbed.Sensor) int64 { return r.Span().End - r.Span().Start })
	slices.Sort(lengths)
	window, known := detect.WindowFor(time.Duration(lengths[len(lengths)/2])), record(j.view, others)
	lessons := lists.Map(known.scenarios, func(s labelled) detect.Lesson {
		return detect.Study(stop, s.Log(j.view.Location), window, s.truth.contains)
	})
	j.norm = detect.NormOf(window, lessons)
	places, groups, norms := lists.Positions(known.names()), groupsOf(known.scenarios, settings), map[int]*detect.Norm{}
	weigh := func(s labelled) *testbed.Sensor {
		norm := j.norm
		if place, taught := places[s.Name]; taught {
			if norm = norms[groups[place]]; norm == nil {
				_, rest := divide(lessons, groups, groups[place])
				norm = detect.NormOf(window, rest)
				norms[groups[place]] = norm
			}
		}
		return norm.Weigh(stop, s.Log(j.view.Location))
	}
	j.learned.Recordings, j.scored.Recordings = lists.Map(j.learned.scenarios, weigh), lists.Map(j.scored.scenarios, weigh)
	j.features = j.view.Features(j.learned.Recordings)
}
