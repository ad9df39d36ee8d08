package workbench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/format/netfile"
	"credence/internal/refusal"
	"credence/internal/view"
	"credence/internal/words"
)

// SetAssets makes the form's nodes the only critical assets. If they already are, it fails with ErrUnchanged.
func SetAssets(form view.AssetsForm) Edit {
	return func(model *bayes.Model) (string, error) {
		values, positions := make([]float64, len(model.Nodes)), model.Positions()
		for _, name := range slices.Sorted(maps.Keys(form.Values)) {
			if form.Values[name] == "" {
				continue
			}
			at, known := positions[name]
			value, err := NumberOr("value of "+name, form.Values[name], 1)
			switch {
			case !known:
				return "", fmt.Errorf("there is no condition %.80q", name)
			case err != nil:
				return "", err
			case !(value > 0):
				return "", fmt.Errorf("the value of %s must be above 0", name)
			}
			values[at] = value
		}
		var changes []string
		for i, value := range values {
			if node := &model.Nodes[i]; node.Value != value {
				before := view.ConditionFormOf(node).Value
				node.Value = value
				changes = append(changes, differences(difference{node.Name, before, view.ConditionFormOf(node).Value}))
			}
		}
		if changes == nil {
			return "", ErrUnchanged
		}
		model.Notes = slices.DeleteFunc(model.Notes, func(note string) bool { return strings.HasPrefix(note, netfile.GuessedAssets) })
		return "Changed the assets' values: " + words.ListSome(changes, 5), nil
	}
}

// nameAssets replaces a model's assets, if any are given, as NODE or NODE=VALUE.
func nameAssets(model *bayes.Model, assets []string) error {
	if len(assets) == 0 {
		return nil
	}
	form, positions := view.AssetsForm{Values: map[string]string{}}, model.Positions()
	for _, name := range assets {
		value := ""
		if _, whole := positions[name]; !whole && strings.Contains(name, "=") {
			at := strings.LastIndex(name, "=")
			name, value = name[:at], name[at+1:]
		}
		form.Values[name] = cmp.Or(value, "1")
	}
	if _, err := SetAssets(form)(model); err != nil && !errors.Is(err, ErrUnchanged) {
		return refusal.Field("asset", "%w", err)
	}
	return nil
}
