package testbedfile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"credence/internal/duration"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/testbed"
)

const (
	blockCount = 5
	// Past maxGroups, those of a table without times share groupFolds scenarios, as each costs a training.
	maxGroups, groupFolds = 20, 10
	// tableLocation is that of a table without a sensor column.
	tableLocation = "table"
)

// part is the rows of one scenario.
type part = lists.Group[string, int]

// scenarios divides the rows so that groups and stretches of time stay together.
func (t *labelledTable) scenarios(stop halt.Signal) []testbed.Scenario {
	if t.time >= 0 {
		halt.SortStable(stop, t.kept, func(a, b int) int { return cmp.Compare(t.whole.Times[a], t.whole.Times[b]) })
	}
	parts := []part{{Key: t.file.name, Items: t.kept}}
	if t.scenario >= 0 {
		parts = lists.GroupBy(t.kept, t.columns[t.scenario].valueIn)
	}
	if t.label >= 0 {
		t.settleTime(parts)
		if len(parts) == 1 {
			parts = t.blocks()
		} else {
			parts = t.folds(parts)
		}
	}
	for row := 0; t.time < 0 && row < t.Rows; row++ {
		t.whole.Times[row] = int64(row+1) * int64(testbed.RowStep)
	}
	slices.SortFunc(parts, func(a, b part) int { return compareNames(a.Key, b.Key) })
	return lists.Map(parts, func(p part) testbed.Scenario { return t.scenarioOf(stop, p) })
}

func (c *coded) valueIn(row int) string { return c.values[c.codes[row]] }

func (t *labelledTable) isAttack(row int) bool { return t.whole.Labels[row] }

func (t *labelledTable) windowOf(row int) int64 {
	return fusion.WindowStart(t.whole.Times[row], fusion.DefaultSettings().Window)
}

// settleTime says how the rows are judged. It sets aside times that nobody asked for where windows would blur the labels, as among flows.
func (t *labelledTable) settleTime(groups []part) {
	if t.sensor >= 0 {
		t.note("Each value of the column %.40q is a sensor, with a classifier of its own.", t.layout.Sensor)
	}
	if t.time < 0 {
		t.note("The table is read without times, so each row is judged alone, and no window applies.")
		return
	}
	attacks, mingled, overruled := 0, 0, 0
	var gaps []int64
	for _, group := range groups {
		for _, window := range lists.GroupBy(group.Items, t.windowOf) {
			own := len(lists.Where(window.Items, t.isAttack))
			if attacks += own; len(slices.Compact(lists.At(t.whole.Labels, window.Items))) > 2 {
				mingled += own
			}
		}
		moments := t.moments(group.Items)
		for i, m := range moments {
			if overruled += m.overruled; i > 0 {
				gaps = append(gaps, m.time-moments[i-1].time)
			}
		}
	}
	if t.roles.Time == "" && t.sensor < 0 && 2*max(mingled, overruled) > attacks {
		t.note("Attacks and normal rows mingle in time, so each row is judged alone. For windows, name %.40q as the time column.", t.layout.Time)
		t.time, t.layout.Time = -1, ""
		return
	}
	t.note("The times are in the column %.40q, in UTC unless they state a zone. A window has the label of the row nearest to its middle.", t.layout.Time)
	if overruled > 0 {
		t.note("A time with any attack counts as one, though %d normal rows share such a time; with the time column none, each row is judged alone.", overruled)
	}
	if slices.Sort(gaps); len(gaps) > 0 && !fusion.Consecutive(time.Duration(gaps[len(gaps)/2])) {
		t.step = time.Duration(gaps[len(gaps)/2])
		t.note("The rows are %v apart, so no window is shorter than that.", duration.Duration(t.step))
	}
}

// folds returns the scenarios that hold the groups.
func (t *labelledTable) folds(groups []part) []part {
	if t.time >= 0 || len(groups) <= maxGroups {
		t.note("Each of the %d values of the column %.40q is a scenario.", len(groups), t.layout.Scenario)
		return groups
	}
	t.note("The %d values of the column %.40q are dealt whole into %d scenarios.", len(groups), t.layout.Scenario, groupFolds)
	folds := make([]part, groupFolds)
	for i, group := range groups {
		folds[i%groupFolds] = part{Key: fmt.Sprintf("fold %02d", i%groupFolds+1), Items: append(folds[i%groupFolds].Items, group.Items...)}
	}
	return folds
}

// blocks cuts the table into consecutive scenarios. Where one would leave the others a class short, it cuts each label's rows apart.
func (t *labelledTable) blocks() []part {
	blocks := t.cut(t.kept)
	holding := func(attack bool) int {
		return len(lists.Where(blocks[:], func(rows []int) bool { return slices.Contains(lists.At(t.whole.Labels, rows), attack) }))
	}
	labels := t.columns[t.label]
	sorted := t.time < 0 && len(slices.Compact(lists.At(labels.codes, t.kept))) <= len(labels.values)
	if !sorted && holding(true) > 1 && holding(false) > 1 {
		t.note("No column gives scenarios, so %d consecutive blocks of rows stand for them.", blockCount)
	} else {
		t.note("No column gives scenarios, and the table is sorted by label or has a class in one place. So each label's rows are cut into %d "+
			"consecutive stretches, and a block takes one of each. That flatters if they are all one attack.", blockCount)
		blocks = [blockCount][]int{}
		for _, alike := range lists.GroupBy(t.kept, labels.valueIn) {
			for i, stretch := range t.cut(alike.Items) {
				blocks[i] = append(blocks[i], stretch...)
			}
		}
	}
	var parts []part
	for _, rows := range lists.Where(blocks[:], func(rows []int) bool { return len(rows) > 0 }) {
		parts = append(parts, part{Key: fmt.Sprint("block ", len(parts)+1), Items: rows})
	}
	return parts
}

// cut returns about equal stretches. In time, a cut moves past the rows of one moment, and up to half a stretch past a window or an attack.
func (t *labelledTable) cut(rows []int) (stretches [blockCount][]int) {
	from := 0
	for i := range stretches {
		until := max(from, (len(rows)*(i+1)+blockCount-1)/blockCount)
		for _, joined := range []func(a, b int) bool{
			func(a, b int) bool { return t.isAttack(a) && t.isAttack(b) },
			func(a, b int) bool { return t.windowOf(a) == t.windowOf(b) },
			func(a, b int) bool { return t.whole.Times[a] == t.whole.Times[b] },
		} {
			end := until
			for t.time >= 0 && end < len(rows) && joined(rows[end-1], rows[end]) {
				end++
			}
			if end < len(rows) && end-until <= len(rows)/blockCount/2 || end > until && t.whole.Times[rows[end-1]] == t.whole.Times[rows[until-1]] {
				until = end
			}
		}
		stretches[i], from = rows[from:until], until
	}
	return stretches
}

func (t *labelledTable) scenarioOf(stop halt.Signal, p part) testbed.Scenario {
	rows := slices.Clone(p.Items)
	halt.SortStable(stop, rows, func(a, b int) int { return cmp.Compare(t.whole.Times[a], t.whole.Times[b]) })
	scenario, sensors := testbed.Scenario{Name: p.Key, Marked: t.label >= 0}, []part{{Key: tableLocation, Items: rows}}
	if t.sensor >= 0 {
		sensors = lists.GroupBy(rows, t.columns[t.sensor].valueIn)
	}
	slices.SortFunc(sensors, func(a, b part) int { return compareNames(a.Key, b.Key) })
	for _, own := range sensors {
		sensor := t.whole
		sensor.Location, sensor.Features = own.Key, slices.Clone(sensor.Features)
		if keepRows(stop, &sensor, own.Items); scenario.Marked {
			sensor.Labels = lists.At(t.whole.Labels, own.Items)
		}
		scenario.Sensors = append(scenario.Sensors, sensor)
	}
	if scenario.Marked {
		scenario.Attacks = t.attacks(t.moments(rows))
	}
	return scenario
}

// moment is the rows of one time. It is an attack if any of them is, which overrules the others.
type moment struct {
	time      int64
	attack    bool
	overruled int
}

func (t *labelledTable) moments(rows []int) (moments []moment) {
	for from, until := 0, 0; from < len(rows); from = until {
		m, normal := moment{time: t.whole.Times[rows[from]]}, 0
		for ; until < len(rows) && t.whole.Times[rows[until]] == m.time; until++ {
			if !t.isAttack(rows[until]) {
				normal++
			}
		}
		if m.attack = normal < until-from; m.attack {
			m.overruled = normal
		}
		moments = append(moments, m)
	}
	return moments
}

// attacks returns the times that are nearer to an attack's row than to a normal one. So a window of any length has the label of one of its own rows.
func (t *labelledTable) attacks(moments []moment) (spans []testbed.Interval) {
	const halfOfLongestWindow = int64(12 * time.Hour)
	for i, m := range moments {
		span := testbed.Interval{Start: m.time - halfOfLongestWindow, End: m.time + halfOfLongestWindow}
		if i > 0 {
			span.Start = max(span.Start, m.time-(m.time-moments[i-1].time-1)/2)
		}
		if i+1 < len(moments) {
			span.End = min(span.End, m.time+(moments[i+1].time-m.time)/2)
		}
		if t.time < 0 {
			span = testbed.Interval{Start: m.time, End: m.time + int64(testbed.RowStep) - 1}
		}
		if m.attack && i > 0 && moments[i-1].attack {
			spans[len(spans)-1].End = span.End
		} else if m.attack {
			spans = append(spans, span)
		}
	}
	return spans
}
