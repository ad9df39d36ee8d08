package report

import (
	"slices"

	"credence/internal/menu"
	"credence/internal/tabular"
)

// ValueLabels holds, by column, what pages call the values that CSV and URLs hold.
type ValueLabels map[string]menu.Options

// Of returns a cell as it is shown.
func (l ValueLabels) Of(column string, cell tabular.Cell) tabular.Cell {
	if at := slices.IndexFunc(l[column], func(o menu.Option) bool { return tabular.Text(o.Value) == cell }); at >= 0 {
		return tabular.Text(l[column][at].Label)
	}
	return cell
}

// Label gives the labels to each of the page's tables that has none.
func (p Page) Label(labels ValueLabels) {
	for _, section := range p.Sections {
		for i, table := range section.Tables {
			if table.Labels == nil {
				section.Tables[i].Labels = labels
			}
		}
	}
}
