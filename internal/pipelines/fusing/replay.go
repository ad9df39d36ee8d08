package fusing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"credence/internal/evaluate"
	"credence/internal/fusion"
)

const (
	// partWindows is about one for each pixel; a longer timeline comes in parts.
	partWindows = 1000
	// outlinedRows is the number of rows from which a trial stores its outlines.
	// Fewer are fused again within milliseconds.
	outlinedRows = 5000
)

// replay is one way to fuse a trial's scores.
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

func replayRow(v view, r row) (replay, error) {
	d, err := v.Detail(r.Number)
	return v.Spec.replay(&d, r.Result), err
}

func outlineRow(v view, of row) (r replay, o outline, err error) {
	if r, err = replayRow(v, of); err == nil {
		o, err = r.outline(v.Context)
	}
	return r, o, err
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
	Incidents   []fusion.Incident `json:"incidents,omitempty"`
}

// windows yields the windows from a part on. An error is the last thing that it yields.
func (r replay) windows(ctx context.Context, from part) iter.Seq2[fusion.Window, error] {
	return func(yield func(fusion.Window, error) bool) {
		fuser, err := fusion.NewFuser(r.settings, from.State)
		if err == nil {
			err = r.fuse(ctx, fuser, from.Start, func(w fusion.Window) error {
				if !yield(w, nil) {
					return errEnough
				}
				return nil
			})
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(fusion.Window{}, err)
		}
	}
}

var errEnough = errors.New("the reader wants no more windows")

// fuse feeds a fuser the scores under a fault, from a window's start on. It holds
// only a few whole windows at a time.
func (r replay) fuse(ctx context.Context, fuser *fusion.Fuser, from int64, visit func(fusion.Window) error) error {
	memory := int64(r.fault.Memory())
	from = max(from, math.MinInt64+memory)
	cursors, end := make([]cursor, len(r.Sources)), int64(0)
	for i, source := range r.Sources {
		cursors[i] = cursor{source, r.body, end, end + r.Rows[i]}
		if end += r.Rows[i]; r.Rows[i] < 0 || r.Rows[i] > r.body.Size()/rowBytes {
			return errDamaged
		}
		if err := cursors[i].seek(from - memory); err != nil {
			return err
		}
	}
	block := make([]byte, min(end, blockRows)*rowBytes)
	for from < math.MaxInt64 {
		held, until := evaluate.Scored{Scenario: r.Scenario}, int64(math.MaxInt64)
		for i := range cursors {
			cursors[i].forget(from - memory)
			reached, err := cursors[i].readPast(from, r.settings.Window, block)
			if err != nil {
				return err
			}
			held.Sources, until = append(held.Sources, cursors[i].SourceScores), min(until, reached)
		}
		if err := fuser.Fuse(ctx, evaluate.Inject(held, r.fault).Within(from, until), visit); err != nil {
			return err
		}
		from = until
	}
	return nil
}

// survey is what one pass over all of a replay's windows finds.
type survey struct {
	outline
	evaluate.Tally
	// distrusted holds the sorted locations that the adaptive rule held to be faulty at any time.
	distrusted []string
}

func (r replay) survey(ctx context.Context, curves bool) (s survey, _ error) {
	fuser, err := fusion.NewFuser(r.settings, fusion.State{})
	if err != nil {
		return s, err
	}
	s.Length, curves = r.settings.Window, curves && !r.unlabelled && r.fault.Kind == ""
	var state fusion.State
	var incidents fusion.Incidents
	var all []evaluate.Judged
	err = r.fuse(ctx, fuser, beginning.Start, func(w fusion.Window) error {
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
		return nil
	})
	if err != nil {
		return s, err
	}
	s.Precision, s.Calibration = evaluate.BestPrecision(all, recallSteps), evaluate.Calibration(all, calibrationBins)
	s.Incidents = incidents.List
	return s, ctx.Err()
}

// record surveys the windows for a trial, and stores their outline if it takes long to find.
func (r replay) record(ctx context.Context) (survey, error) {
	large := r.body.Size() >= outlinedRows*rowBytes
	s, err := r.survey(ctx, large)
	if err != nil || !large {
		return s, err
	}
	if r.Outlines == nil {
		r.Outlines = map[string]int64{}
	}
	encoded, err := json.Marshal(s.outline)
	r.Outlines[r.key], r.outlined = r.body.Size()+int64(len(r.outlined)), append(r.outlined, encoded...)
	return s, err
}

// outline returns the stored outline, or else finds it.
func (r replay) outline(ctx context.Context) (o outline, err error) {
	if offset, stored := r.Outlines[r.key]; stored {
		err = json.NewDecoder(io.NewSectionReader(r.body, offset, r.body.Size()-offset)).Decode(&o)
		return o, err
	}
	s, err := r.survey(ctx, true)
	return s.outline, err
}
