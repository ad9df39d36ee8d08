package calculator

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"credence/internal/belief"
	"credence/internal/refusal"
	"credence/internal/tabular"
)

// The limits of an input.
const (
	MaxHypotheses = belief.MaxJointFrame
	MaxSources    = 100
)

const (
	wholeFrame   = "*"
	discountWord = "discount"
	// rounding is how far from 1 a sum of decimal fractions may fall and still be 1.
	rounding = 1e-12
)

var (
	bracedSet    = regexp.MustCompile(`\{[^{}]*\}`)
	decimalComma = regexp.MustCompile(`([:=\s]\d+),(\d)`)
	// An entry is a set and a number, perhaps a percentage.
	entryPattern = regexp.MustCompile(`^(.*?)\s*[:=\s]\s*([^\s:=%]+)\s*(%?)$`)
)

// frame is the hypotheses' names, in the order of their bits.
type frame []string

func parse(in Input) (frame, []column, error) {
	f, err := parseFrame(in.Hypotheses)
	if err != nil {
		return nil, nil, refusal.Field(HypothesesKey, "%w", err)
	}
	var sources []column
	var problems []error
	for i, line := range strings.Split(in.Sources, "\n") {
		if len(split(line, ",;")) == 0 {
			continue
		}
		if len(sources) == MaxSources {
			problems = append(problems, refusal.Field(SourcesKey, "Line %d: the calculator takes at most %d sources", i+1, MaxSources))
			break
		}
		s, err := f.parseSource(line)
		if err != nil {
			problems = append(problems, refusal.Field(SourcesKey, "Line %d: %w", i+1, err))
		}
		number := len(sources) + 1
		s.Column = tabular.Column{Name: fmt.Sprint("source_", number), Label: cmp.Or(s.Label, fmt.Sprint("Source ", number)), Chance: true}
		sources = append(sources, s)
	}
	if len(sources) == 0 {
		problems = append(problems, refusal.Field(SourcesKey, "Give each source a line, such as %s: 0.6", f[0]))
	}
	if problems != nil {
		return nil, nil, refusal.Join(problems...)
	}
	return f, sources, nil
}

// split returns the parts that are not blank, with their spaces tidied.
func split(text, separators string) (parts []string) {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if words := strings.Fields(part); len(words) > 0 {
			parts = append(parts, strings.Join(words, " "))
		}
	}
	return parts
}

func parseFrame(text string) (frame, error) {
	f := frame(split(text, ",;|{}\t\n"))
	if len(f) == 1 {
		f = strings.Fields(f[0])
	}
	if len(f) < 2 || len(f) > MaxHypotheses {
		return nil, fmt.Errorf("name 2 to %d hypotheses with commas between them, not %d", MaxHypotheses, len(f))
	}
	for i, name := range f {
		if f.index(name) != i {
			return nil, fmt.Errorf("%q is named twice", name)
		}
		if name == wholeFrame || strings.EqualFold(name, discountWord) || strings.ContainsAny(name, ":=") {
			return nil, fmt.Errorf("%q cannot name a hypothesis: %s, %s, : and = have a meaning in a source's line", name, discountWord, wholeFrame)
		}
	}
	return f, nil
}

func (f frame) index(name string) int {
	return slices.IndexFunc(f, func(own string) bool { return strings.EqualFold(own, name) })
}

func (f frame) whole() belief.Set { return 1<<len(f) - 1 }

// parseSource returns a line's mass function, after discounting, under its name if it has one.
func (f frame) parseSource(line string) (s column, err error) {
	line = bracedSet.ReplaceAllStringFunc(line, strings.NewReplacer(",", "|", ";", "|").Replace)
	entries := split(decimalComma.ReplaceAllString(line, "$1.$2"), ",;")
	if name, rest, found := strings.Cut(entries[0], ":"); found && f.namesSource(name, rest) {
		s.Label, entries[0] = strings.TrimSpace(name), strings.TrimSpace(rest)
	}
	var focals []belief.Focal
	var discounts []float64
	left := 1.0
	for _, entry := range entries {
		names, value, err := parseEntry(entry)
		if err != nil {
			return s, err
		}
		if strings.EqualFold(names, discountWord) {
			discounts = append(discounts, value)
			continue
		}
		set, err := f.parseSet(names)
		if err != nil {
			return s, err
		}
		if slices.ContainsFunc(focals, func(focal belief.Focal) bool { return focal.Set == set }) {
			return s, fmt.Errorf("%q has two masses; give each source a line of its own", names)
		}
		focals, left = append(focals, belief.Focal{Set: set, Mass: value}), left-value
	}
	// A remainder that is only rounding would hide total conflict.
	if left > rounding {
		focals = append(focals, belief.Focal{Set: f.whole(), Mass: left})
	}
	if s.mass, err = belief.New(len(f), focals...); err != nil || len(discounts) == 0 {
		return s, err
	}
	if len(discounts) > 1 {
		return s, errors.New("there is more than one discount")
	}
	s.mass = s.mass.Discount(discounts[0])
	return s, nil
}

// namesSource reports whether the text before a line's first colon is the
// source's name, as against a set.
func (f frame) namesSource(before, after string) bool {
	_, notASet := f.parseSet(before)
	return notASet != nil && !strings.EqualFold(strings.TrimSpace(before), discountWord) && entryPattern.MatchString(strings.TrimSpace(after))
}

func parseEntry(entry string) (names string, value float64, err error) {
	parts := entryPattern.FindStringSubmatch(entry)
	if parts == nil {
		return "", 0, fmt.Errorf("%q needs a hypothesis, a colon and a mass", entry)
	}
	if strings.ContainsAny(parts[1], ":=") {
		return "", 0, fmt.Errorf("%q is not one hypothesis and one mass; is a comma missing?", entry)
	}
	if value, err = strconv.ParseFloat(parts[2], 64); err != nil {
		return "", 0, fmt.Errorf("%q in %q is not a number", parts[2], entry)
	}
	if parts[3] != "" {
		value /= 100
	}
	if !(value >= 0 && value <= 1) {
		return "", 0, fmt.Errorf("the number in %q must lie between 0 and 1, or 0%% and 100%%", entry)
	}
	return parts[1], value, nil
}

func (f frame) parseSet(text string) (set belief.Set, err error) {
	for _, name := range split(text, "|{}") {
		switch i := f.index(name); {
		case i >= 0:
			set |= 1 << i
		case name == wholeFrame:
			set = f.whole()
		default:
			return 0, fmt.Errorf("%q is not among the hypotheses (%s)", name, strings.Join(f, ", "))
		}
	}
	if set == belief.Empty {
		return 0, errors.New("a mass has no hypothesis before it")
	}
	return set, nil
}

func (f frame) names(set belief.Set) (names []string) {
	for i, name := range f {
		if set&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}
