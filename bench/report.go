//go:build linux && bench

package main

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"credence/internal/lists"
)

// manual is the folder whose pages hold the suites' tables.
const manual = "docs"

// report is the outcome of one suite.
type report struct {
	// setting says in a sentence or two what was run.
	setting string
	figures []figure
	notes   []string
	// packages names the peers' conda packages, whose versions are shown.
	packages []string
}

// figure is one measure of Credence, beside a peer's if peer is not "".
type figure struct {
	name   string
	ours   float64
	peer   string
	theirs float64
	// lowerBound marks a peer that was stopped: its true figure is higher.
	lowerBound bool
	// speedUp gives the ratio as theirs over ours, not ours over theirs.
	speedUp bool
	// target is the least speed-up, else the highest ratio, or without a peer
	// the value that bound describes. Zero is no target.
	target float64
	bound  bound
}

// bound says what is asked of a figure without a peer.
type bound int

const (
	noMore bound = iota
	noLess
	// zero asks for 0, and takes no target.
	zero
)

// beside returns the figure next to a peer's, without its target.
func (f figure) beside(peer string, theirs float64) figure {
	return figure{name: f.name, ours: f.ours, peer: peer, theirs: theirs}
}

func (f figure) met() bool {
	switch {
	case f.bound == zero:
		return f.ours == 0
	case f.target == 0:
		return true
	case f.bound == noLess:
		return f.ours >= f.target
	case f.peer == "":
		return f.ours <= f.target
	case f.speedUp:
		return f.theirs >= f.target*f.ours
	}
	return f.ours <= f.target*f.theirs
}

func (f figure) cells() []string {
	var theirs, ratio, target, verdict string
	limit := [...]string{noMore: "≤ ", noLess: "≥ ", zero: ""}[f.bound] + number(f.target)
	if f.peer != "" {
		more := ""
		if f.lowerBound {
			more = "> "
		}
		theirs = more + number(f.theirs)
		if f.speedUp {
			ratio, limit = more+number(f.theirs/f.ours)+"× as fast", "≥ "+number(f.target)+"×"
		} else if limit += "×"; f.theirs > 0 {
			ratio = number(f.ours/f.theirs) + "×"
		}
	}
	if f.target != 0 || f.bound == zero {
		target, verdict = limit, "met"
		if !f.met() {
			verdict = "**missed**"
		}
	}
	return []string{f.name, number(f.ours), f.peer, theirs, ratio, target, verdict}
}

// number rounds to three digits, or to a whole number, and has no exponent.
func number(x float64) string {
	if x == 0 {
		return "0"
	}
	scale := math.Pow(10, max(0, 2-math.Floor(math.Log10(math.Abs(x)))))
	return strconv.FormatFloat(math.Round(x*scale)/scale, 'f', -1, 64)
}

// markdown leaves out the columns that no figure fills, and a figure's name and value where they repeat beside another peer.
func (r report) markdown() string {
	rows := lists.Map(r.figures, figure.cells)
	for i := 1; i < len(rows); i++ {
		if f, above := r.figures[i], r.figures[i-1]; f.name == above.name && f.ours == above.ours {
			rows[i][0], rows[i][1] = "", ""
		}
	}
	header := [][]string{{"Figure", "Credence", "Peer", "Peer's figure", "Ratio", "Target", "Verdict"}, {"---", "--:", "---", "--:", "--:", "--:", "---"}}
	var text strings.Builder
	text.WriteString(r.setting + "\n\n")
	for _, line := range append(header, rows...) {
		for column, cell := range line {
			if slices.ContainsFunc(rows, func(row []string) bool { return row[column] != "" }) {
				text.WriteString("| " + cell + " ")
			}
		}
		text.WriteString("|\n")
	}
	if len(r.notes) > 0 {
		text.WriteString("\n- " + strings.Join(r.notes, "\n- ") + "\n")
	}
	return text.String()
}

func (r report) missed() []string {
	return lists.Map(slices.DeleteFunc(slices.Clone(r.figures), figure.met), func(f figure) string { return f.name })
}

var cpuModel = regexp.MustCompile(`model name\s*: (.+)`)

// origin says when, on what and against which versions figures were measured.
func (s *session) origin(packages []string) string {
	cpu := runtime.GOARCH
	if model := cpuModel.FindSubmatch(readFile("/proc/cpuinfo")); model != nil {
		cpu = string(model[1])
	}
	facts := []string{time.Now().Format(time.DateOnly), fmt.Sprint("seed ", s.seed), cpu, runtime.Version()}
	for _, name := range packages {
		facts = append(facts, name+" "+must(s.peers.version(name)))
	}
	return "Measured " + strings.Join(facts, ", ") + "."
}

// writeSection replaces what stands between a suite's markers, in the one page under a folder that has them.
func writeSection(folder, suite, text string) error {
	begin, end := "<!-- begin "+suite+" -->\n", "<!-- end "+suite+" -->"
	var pages []string
	var content string
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".md" {
			return err
		}
		old, err := os.ReadFile(path)
		before, rest, _ := strings.Cut(string(old), begin)
		if _, after, found := strings.Cut(rest, end); found {
			pages, content = append(pages, path), before+begin+text+end+after
		}
		return err
	})
	if err != nil {
		return err
	}
	if len(pages) != 1 {
		return fmt.Errorf("one page under %s must have the lines %s and %s, but %d do", folder, strings.TrimSpace(begin), end, len(pages))
	}
	return os.WriteFile(pages[0], []byte(content), 0o644)
}
