package fusion

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Adaptive names the rule that discounts each source by its estimated
// reliability, and then combines by Dempster's rule.
const Adaptive = "adaptive"

// The conditions that a source may be in. Only a sound one is believed.
const (
	sound = iota
	blind
	alarmist
	contrary
	erratic
	conditionCount
)

const (
	// faultPrior is the chance that a source is not sound, before it is heard.
	faultPrior = 0.1
	// turnover is the chance, in each window, that its condition is drawn anew.
	turnover = 0.015
	// slip is the chance that a blind or alarmist source departs from its habit.
	slip = 0.02
	// change is the chance that an attack starts or ends between two windows. It is
	// set high, so that the first source to see a change is not taken for a liar.
	change = 0.25
)

// health is the probability of each condition of a source.
type health [conditionCount]float64

var priorHealth = health{sound: 1 - faultPrior, blind: faultPrior / 4, alarmist: faultPrior / 4, contrary: faultPrior / 4, erratic: faultPrior / 4}

// witness is what the adaptive rule believes about a source.
type witness struct {
	location string
	trusted  bool
	rating   Rating
	// conditions holds how the source behaves in each condition.
	conditions [conditionCount]Rating
	health     health
}

// State is all that a fuser has learned from its windows. It encodes as JSON.
type State struct {
	// Recent is the chance of an attack in the latest window.
	Recent float64           `json:"recent,omitempty"`
	Health map[string]health `json:"health,omitempty"`
}

// State returns what a new fuser needs, beside the ratings, to go on as this one would.
func (f *Fuser) State() State {
	if f.settings.Rule != Adaptive {
		return State{}
	}
	state := State{f.recent, map[string]health{}}
	for name, w := range f.witnesses {
		state.Health[name] = w.health
	}
	return state
}

// Rate tells how a source did on labelled data. Without that, or with nil, it has NeutralRating.
func (f *Fuser) Rate(source string, rating *Rating) {
	r, w := *cmp.Or(rating, &NeutralRating), f.witness(source)
	// Health is judged by what can be heard. Were most of an attack silent, a run of true alarms would otherwise pass for a fault.
	w.rating, r.Detection = r, cmp.Or(r.Audible, r.Detection)
	w.conditions = [...]Rating{
		sound:    r,
		blind:    {Detection: slip, FalseAlarm: slip},
		alarmist: {Detection: 1 - slip, FalseAlarm: 1 - slip},
		contrary: {Detection: 1 - r.Detection, FalseAlarm: 1 - r.FalseAlarm},
		erratic:  {Detection: 0.5, FalseAlarm: 0.5},
	}
}

func (f *Fuser) witness(name string) *witness {
	w := f.witnesses[name]
	if w == nil {
		w = &witness{location: LocationOf(name), health: priorHealth}
		if w.trusted = slices.Contains(f.settings.Trusted, w.location); w.trusted {
			w.health = health{sound: 1}
		}
		f.witnesses[name] = w
		f.Rate(name, nil)
	}
	return w
}

// age lets a window pass, in which the source may have failed or recovered.
func (w *witness) age(pace float64) {
	if !w.trusted {
		for condition, prior := range priorHealth {
			w.health[condition] += pace * turnover * (prior - w.health[condition])
		}
	}
}

// odds returns the likelihood ratio for an attack of the source's score.
func (w *witness) odds(score float64) float64 {
	var attack, normal float64
	for condition, p := range w.health {
		attack += p * w.conditions[condition].likelihood(score, 1)
		normal += p * w.conditions[condition].likelihood(score, 0)
	}
	return attack / normal
}

// learn applies Bayes's rule to a score, given the chance of an attack.
func (w *witness) learn(score, attack float64) {
	total := 0.0
	for condition := range w.health {
		w.health[condition] *= w.conditions[condition].likelihood(score, attack)
		total += w.health[condition]
	}
	for condition := range w.health {
		w.health[condition] /= total
	}
}

// weigh sets each source's reliability in the next window. It filters forwards,
// so no window depends on a later one.
func (f *Fuser) weigh(window *Window) {
	f.heard, f.odds = f.heard[:0], f.odds[:0]
	pace := f.pace(window)
	for _, source := range window.Sources {
		w := f.witness(source.Name)
		w.age(pace)
		f.heard, f.odds = append(f.heard, w), append(f.odds, w.odds(source.Score))
	}
	expected := f.recent + pace*change*(1-2*f.recent)
	prior := expected / (1 - expected)
	f.recent = chanceOf(prior * floats.Prod(f.odds))
	alarms := window.Alarms()
	for k, w := range f.heard {
		source := &window.Sources[k]
		if attack, judged := verdictOfOthers(w, f.heard, f.odds, prior); judged {
			w.learn(source.Score, attack)
		}
		source.Reliability = w.health[sound] * w.rating.weight(*source, alarms)
		if w.health[sound] < 0.5 {
			if window.Distrusted = append(window.Distrusted, source.Name); w.rating.Faint {
				source.Reliability = 0
			}
		}
	}
}

// pace scales change and turnover down where attacks are rare. To expect more attacks would make every source
// look blind in a long calm, and to expect more faults than attacks would make every run of alarms look like one.
func (f *Fuser) pace(window *Window) float64 {
	prevalence := 0.0
	for _, source := range window.Sources {
		prevalence = max(prevalence, f.witness(source.Name).rating.Prevalence)
	}
	return min(1, cmp.Or(prevalence/change, 1))
}

// verdictOfOthers returns the chance of an attack from its prior odds and the
// witnesses at other locations, if there are any. Where some are trusted only
// they count, so that liars cannot vouch for each other.
func verdictOfOthers(judged *witness, heard []*witness, odds []float64, prior float64) (attack float64, ok bool) {
	trustedOnly := slices.ContainsFunc(heard, func(w *witness) bool { return w.trusted })
	product := prior
	for k, w := range heard {
		if w.location != judged.location && (w.trusted || !trustedOnly) {
			product, ok = product*odds[k], true
		}
	}
	return chanceOf(product), ok
}

// chanceOf turns odds, which may be infinite, into a probability.
func chanceOf(odds float64) float64 { return 1 - 1/(1+odds) }
