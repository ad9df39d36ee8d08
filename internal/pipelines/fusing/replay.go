package fusing

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
)

const (
	// partWindows is about one for each pixel; a longer timeline comes in parts.
	partWindows = 1000
	// outlinedRows is the number of rows from which a trial stores its outlines.
	// Fewer are fused again within milliseconds.
	outlinedRows = 5000
)

// replay is one way to fuse a trial's scores. If they cannot be read, its methods unwind
// to a halt.Catch, as they do when their context ends.
type replay struct {
	*detail
	// key tells it from the trial's other replays.
	key      string
	settings fusion.Settings
	fault    evaluate.Fault
	// unlabelled data has incidents, and no wrong decisions.
	unlabelled bool
}

func (s spec) replay(d *detail, of result) replay {
	r := replay{detail: d, key: fmt.Sprint(of.deciding), settings: s.fuseSettings(of.deciding), fault: s.fault(d, of.deciding)}
	r.settings.Threshold = of.Threshold
	return r
}

func replayRow(v view, r row) replay {
	return v.Spec.replay(new(halt.Must(v.Detail(r.Number))), r.Result)
}

// part is a place from which the windows can be fused without the earlier ones.
type part struct {
	Start int64        `json:"start"`
	State fusion.State `json:"state,omitzero"`
}

var beginning = part{Start: math.MinInt64}

// outline is what a page needs to know of all of a replay's windows.
type outline struct {
	Parts []part `json:"parts"`
	// Only a labelled replay without a fault has curves.
	Precision   []float64         `json:"precision,omitempty"`
	Calibration []evaluate.Bin    `json:"calibration,omitempty"`
	Incidents   []detect.Incident `json:"incidents,omitempty"`
}

func (r replay) fuser(from fusion.State) *fusion.Fuser {
	return halt.Must(fusion.NewFuser(r.settings, from))
}

// windows yields the windows from a part on.
func (r replay) windows(ctx context.Context, from part) iter.Seq[fusion.Window] {
	return r.fuse(ctx, r.fuser(from.State), from.Start)
}

// fuse feeds a fuser the scores under a fault, from a window's start on. It holds
// only a few whole windows at a time.
func (r replay) fuse(ctx context.Context, fuser *fusion.Fuser, start int64) iter.Seq[fusion.Window] {
	return func(yield func(fusion.Window) bool) {
		memory := int64(r.fault.Memory())
		from := max(start, math.MinInt64+memory)
		cursors, end := make([]cursor, len(r.Sources)), int64(0)
		for i, source := range r.Sources {
			cursors[i] = cursor{source, r.body, end, end + r.Rows[i]}
			if end += r.Rows[i]; r.Rows[i] < 0 || r.Rows[i] > r.body.Size()/rowBytes {
				halt.Raise(errDamaged)
			}
			cursors[i].seek(from - memory)
		}
		block := make([]byte, min(end, blockRows)*rowBytes)
		for from < math.MaxInt64 {
			held, until := evaluate.Scored{Scenario: r.Scenario}, int64(math.MaxInt64)
			for i := range cursors {
				cursors[i].forget(from - memory)
				until = min(until, cursors[i].readPast(from, r.settings.Window, block))
				held.Sources = append(held.Sources, cursors[i].SourceScores)
			}
			for w := range fuser.Fuse(halt.On(ctx), evaluate.Inject(held, r.fault).Within(from, until)) {
				if !yield(w) {
					return
				}
			}
			from = until
		}
	}
}

// survey is what one pass over all of a replay's windows finds.
type survey struct {
	outline
	evaluate.Tally
	// distrusted holds the sorted locations that the adaptive rule held to be faulty at any time.
	distrusted []string
}

func (r replay) survey(ctx context.Context, curves bool) (s survey) {
	s.Length, curves = r.settings.Window, curves && !r.unlabelled && r.fault.Kind == ""
	var state fusion.State
	var incidents fusion.Incidents
	var all []evaluate.Judged
	fuser := r.fuser(state)
	for w := range r.fuse(ctx, fuser, beginning.Start) {
		judged := r.Attacks.Judge(w, s.Length)
		switch s.Counts.Windows() % partWindows {
		case 0:
			s.Parts = append(s.Parts, part{judged.Start, state})
		case partWindows - 1:
			state = fuser.State()
		}
		if s.Add(judged); curves {
			all = append(all, judged)
		} else if r.unlabelled {
			incidents.Add(w, s.Length)
		}
		for _, source := range w.Distrusted {
			if i, known := slices.BinarySearch(s.distrusted, fusion.LocationOf(source)); !known {
				s.distrusted = slices.Insert(s.distrusted, i, fusion.LocationOf(source))
			}
		}
	}
	s.Precision, s.Calibration = evaluate.BestPrecision(all, recallSteps), evaluate.Calibration(all, calibrationBins)
	s.Incidents = lists.Map(incidents.List, func(i fusion.Incident) detect.Incident { return detect.Incident{Incident: i} })
	return s
}

// record surveys the windows for a trial, and stores their outline if it takes long to find.
func (r replay) record(ctx context.Context) survey {
	large := r.body.Size() >= outlinedRows*rowBytes
	s := r.survey(ctx, large)
	if large {
		r.keep(s.outline)
	}
	return s
}

func (r replay) keep(o outline) {
	r.Outlines[r.key] = r.body.Size() + int64(len(r.outlined))
	r.outlined = append(r.outlined, halt.Must(json.Marshal(o))...)
}

// outline returns the stored outline, or else finds it.
func (r replay) outline(ctx context.Context) (o outline) {
	offset, stored := r.Outlines[r.key]
	if !stored {
		return r.survey(ctx, true).outline
	}
	halt.Raise(json.NewDecoder(io.NewSectionReader(r.body, offset, r.body.Size()-offset)).Decode(&o))
	return o
}
