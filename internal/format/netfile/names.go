package netfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// uniqueNames maps each name that is taken to the last number tried after it.
type uniqueNames map[string]int

// claim takes the name or, if that is taken, the name with a number.
func (u uniqueNames) claim(name, separator string) string {
	free := name
	for u[free] > 0 {
		u[name]++
		free = name + separator + strconv.Itoa(u[name])
	}
	u[free] = 1
	return free
}

// respell returns distinct names as spell writes them, still distinct. A name
// that needs no change keeps its spelling.
func respell(names []string, spell func(string) string) []string {
	spelled, taken := make([]string, len(names)), uniqueNames{}
	for i, name := range names {
		if spelled[i] = spell(name); spelled[i] == name {
			taken[name] = 1
		}
	}
	for i, name := range names {
		if spelled[i] != name {
			spelled[i] = taken.claim(spelled[i], "_")
		}
	}
	return spelled
}

var (
	notIdentifier = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	isInteger     = regexp.MustCompile(`^(0|[1-9]\d{0,8})$`)
	negative      = regexp.MustCompile(` -(\d)`)
	signsInWords  = strings.NewReplacer("<=", "le_", ">=", "ge_", "<", "lt_", ">", "gt_", "+", "_plus")
	bifKeywords   = []string{"network", "variable", "probability", "property", "type", "discrete", "default", "table"}
)

// bifName spells a name as an identifier, which every reader of BIF takes.
func bifName(name string) string {
	name = notIdentifier.ReplaceAllString(signsInWords.Replace(name), "_")
	if name == "" || unicode.IsDigit(rune(name[0])) || slices.Contains(bifKeywords, strings.ToLower(name)) {
		return "_" + name
	}
	return name
}

func bifState(state string) string {
	if isInteger.MatchString(state) {
		return state
	}
	// A cut point, as in "up to -1.5", must keep its sign.
	return bifName(negative.ReplaceAllString(state, " minus $1"))
}

// xmlName drops what XML cannot hold, and the spaces that its readers condense.
func xmlName(name string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(name, " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return cmp.Or(strings.Join(words, " "), "_")
}
