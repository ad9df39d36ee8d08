package fusion

// Counts sorts windows by label and decision. An undecided window is never
// right, so abstaining cannot raise recall or accuracy. A ratio with nothing to
// divide by is NaN.
type Counts struct {
	TruePositives    int `json:"true_positives"`
	FalsePositives   int `json:"false_positives"`
	FalseNegatives   int `json:"false_negatives"`
	TrueNegatives    int `json:"true_negatives"`
	UndecidedAttacks int `json:"undecided_attacks"`
	UndecidedNormals int `json:"undecided_normals"`
	// Ties counts the windows, among the negatives, that met the threshold exactly.
	Ties int `json:"ties"`
}

// Tally counts windows.
func Tally(windows []Window) Counts {
	var c Counts
	for _, w := range windows {
		attack := w.Label == Attack
		switch {
		case w.Decision == Undecided && attack:
			c.UndecidedAttacks++
		case w.Decision == Undecided:
			c.UndecidedNormals++
		case w.Decision == Attack && attack:
			c.TruePositives++
		case w.Decision == Attack:
			c.FalsePositives++
		case attack:
			c.FalseNegatives++
		default:
			c.TrueNegatives++
		}
		if w.Tied {
			c.Ties++
		}
	}
	return c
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
