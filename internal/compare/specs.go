package compare

import (
	"slices"

	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/method"
	"credence/internal/report"
	"credence/internal/tabular"
)

// specs tabulates the settings in which the runs differ.
func (c *comparer) specs() report.Section {
	table := tabular.Table{Columns: []tabular.Column{{Name: "setting", Label: "Setting"}}}
	for _, e := range c.entries {
		table.Columns = append(table.Columns, tabular.Column{Name: e.letter(), Label: e.title()})
	}
	labels := report.ValueLabels{}
	add := func(label, name string, read func(*entry) setting) {
		identities := map[string]bool{}
		for _, e := range lists.Where(c.entries, func(e *entry) bool { return name == "" || e.sets(name) }) {
			identities[read(e).identity] = true
		}
		if len(identities) < 2 {
			return
		}
		line := []tabular.Cell{tabular.Text(label)}
		for _, e := range c.entries {
			s := read(e)
			line, labels[e.letter()] = append(line, tabular.Text(s.text)), append(labels[e.letter()], menu.Option{Value: s.text, Label: s.shown})
		}
		table.Rows = append(table.Rows, line)
	}
	add("Kind", "kind", func(e *entry) setting { return setting{e.Kind.Title, e.Kind.Title, e.Kind.Name} })
	add("Version", "", func(e *entry) setting { return setting{e.Version, e.Version, e.Version} })
	seen := map[string]bool{"name": true}
	for _, e := range c.entries {
		for _, field := range e.Kind.Fields {
			if !seen[field.Name] {
				seen[field.Name] = true
				add(field.Label, field.Name, func(e *entry) setting { return e.setting(field.Name) })
			}
		}
	}
	for _, name := range ownSettings(c.entries...) {
		add(name, name, func(e *entry) setting { return e.setting(name) })
	}
	section := report.Section{ID: "specs", Title: "What differs in the specs"}
	// Two fields may share a value, such as "auto", and then neither's label may stand for it.
	for letter, options := range labels {
		labels[letter] = lists.Where(options, func(o menu.Option) bool {
			return !slices.ContainsFunc(options, func(other menu.Option) bool { return other.Value == o.Value && other != o })
		})
	}
	if len(table.Rows) == 0 {
		section.Note = "Nothing: the runs have the same settings and inputs."
	} else {
		section.Tables = []report.Table{{ID: "specs", Title: "Settings that differ", Table: table, Labels: labels}}
	}
	return section
}

// ownSettings names the settings of users' methods in the runs' specs.
func ownSettings(entries ...*entry) (names []string) {
	for _, e := range entries {
		for name := range e.settings {
			if _, _, isOwn := method.SplitKey(name); isOwn {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
