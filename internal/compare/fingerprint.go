package compare

import (
	"slices"

	"credence/internal/lists"
)

// settled returns the fields and columns in which a run differs from the baseline, but which
// do not keep them apart, as some of their units were judged on the very same thing.
func (c *comparer) settled(e *entry) []string {
	base, fingerprint := c.baseline, c.design.Fingerprint
	if !e.has(fingerprint) || !base.has(fingerprint) {
		return nil
	}
	differing := lists.Where(slices.Concat(c.design.Data, c.design.Settles), func(name string) bool {
		if e.has(name) {
			return !slices.Equal(values(name, e), values(name, base))
		}
		return !e.sameSetting(base, name)
	})
	if len(differing) == 0 {
		return nil
	}
	judged := append(slices.Clone(c.design.Units), fingerprint)
	if len(matching(e.rows, e.key(judged), base.rows, base.key(judged))) == 0 {
		c.warn("%s and %s have no %s with the same windows and true labels.", e.letter(), base.letter(), c.design.Unit)
		return nil
	}
	return differing
}
