package evaluate

import "credence/internal/fusion"

// Counts sorts windows by label and decision. An undecided window is never
// right, so abstaining cannot raise recall or accuracy. A ratio with nothing to
// divide by is NaN.
type Counts struct {
	TruePositives    int `json:"true_positives" label:"TP"`
	FalsePositives   int `json:"false_positives" label:"FP"`
	FalseNegatives   int `json:"false_negatives" label:"FN"`
	TrueNegatives    int `json:"true_negatives" label:"TN"`
	UndecidedAttacks int `json:"undecided_attacks" label:"Undecided attacks"`
	UndecidedNormals int `json:"undecided_normals" label:"Undecided normal"`
	// Ties counts the windows, among the negatives, that met the threshold exactly.
	Ties int `json:"ties" label:"Ties"`
}

// Count adds a window.
func (c *Counts) Count(w Judged) {
	switch {
	case w.Decision == fusion.Undecided && w.Attack:
		c.UndecidedAttacks++
	case w.Decision == fusion.Undecided:
		c.UndecidedNormals++
	case w.Decision == fusion.Attack && w.Attack:
		c.TruePositives++
	case w.Decision == fusion.Attack:
		c.FalsePositives++
	case w.Attack:
		c.FalseNegatives++
	default:
		c.TrueNegatives++
	}
	if w.Tied {
		c.Ties++
	}
}

// Add returns the counts of both sets of windows together.
func (c Counts) Add(other Counts) Counts {
	c.TruePositives += other.TruePositives
	c.FalsePositives += other.FalsePositives
	c.FalseNegatives += other.FalseNegatives
	c.TrueNegatives += other.TrueNegatives
	c.UndecidedAttacks += other.UndecidedAttacks
	c.UndecidedNormals += other.UndecidedNormals
	c.Ties += other.Ties
	return c
}

// Windows returns the number of all windows.
func (c Counts) Windows() int { return c.TruePositives + c.TrueNegatives + c.Wrong() }

// Attacks returns the number of windows that are labelled as attacks.
func (c Counts) Attacks() int { return c.TruePositives + c.FalseNegatives + c.UndecidedAttacks }

// Undecided returns the number of windows without a decision.
func (c Counts) Undecided() int { return c.UndecidedAttacks + c.UndecidedNormals }

// Wrong returns the number of windows whose decision is not their label.
func (c Counts) Wrong() int { return c.FalsePositives + c.FalseNegatives + c.Undecided() }

// Precision returns the share of alarms that were attacks.
func (c Counts) Precision() float64 { return ratio(c.TruePositives, c.alarms()) }

// Recall returns the share of attack windows that raised an alarm.
func (c Counts) Recall() float64 { return ratio(c.TruePositives, c.Attacks()) }

// F1 returns the harmonic mean of precision and recall. It is 0 if there are
// attacks or alarms, but none of them coincide.
func (c Counts) F1() float64 { return ratio(2*c.TruePositives, c.alarms()+c.Attacks()) }

// Accuracy returns the share of windows whose decision is their label.
func (c Counts) Accuracy() float64 { return ratio(c.TruePositives+c.TrueNegatives, c.Windows()) }

func (c Counts) alarms() int { return c.TruePositives + c.FalsePositives }

func ratio(part, whole int) float64 { return float64(part) / float64(whole) }

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
