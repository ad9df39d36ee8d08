package workbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"credence/internal/bayes"
	"credence/internal/format/table"
	"credence/internal/refusal"
	"credence/internal/view"
)

// Edit changes a model, for Library.Revise, and returns a note on what it did.
type Edit func(*bayes.Model) (note string, err error)

// ErrUnchanged refuses an edit that would store the same graph again.
var ErrUnchanged = errors.New("nothing was changed")

var thousandsOrDecimals = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)

// NumberOr reads a typed number, for which an empty text stands for fallback.
func NumberOr(label, text string, fallback float64) (float64, error) {
	switch text = strings.TrimSpace(text); {
	case text == "":
		return fallback, nil
	case thousandsOrDecimals.MatchString(text):
		return 0, refusal.Errorf("the comma in the %s %q may mark thousands or decimals; drop it, or write a point", label, text)
	}
	x, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		return 0, refusal.Errorf("the %s must be a number such as 0.5, and %q is not", label, text)
	}
	return x, nil
}

// ProbabilityOr is NumberOr that also takes a percentage.
func ProbabilityOr(label, text string, fallback float64) (float64, error) {
	if share, ok := table.Share(text); ok {
		return share, nil
	}
	return NumberOr(label, text, fallback)
}

func fillCondition(f view.ConditionForm, node *bayes.ModelNode) (err error) {
	// An imported name may have spaces around it, which an edit of another field keeps.
	if f.Name != node.Name {
		node.Name = strings.TrimSpace(f.Name)
	}
	node.Description, node.Substation, node.Gate = strings.TrimSpace(f.Description), strings.TrimSpace(f.Substation), f.Gate
	if f.Gate == bayes.Entry && strings.TrimSpace(f.Probability) == "" {
		return errors.New("an entry point needs its probability, from 0 to 1")
	}
	if node.Leak, err = ProbabilityOr("probability", f.Probability, 0); err != nil {
		return err
	}
	if node.Value, err = NumberOr("critical value", f.Value, 0); err != nil {
		return err
	}
	node.IsolationCost, err = NumberOr("isolation cost", f.IsolationCost, 0)
	return err
}

func editNode(name string, edit func(*bayes.Model, *bayes.ModelNode) (string, error)) Edit {
	return func(model *bayes.Model) (string, error) {
		node := model.Node(name)
		if node == nil {
			return "", fmt.Errorf("there is no condition %q", name)
		}
		return edit(model, node)
	}
}

// AddCondition adds a node that no exploit leads to yet.
func AddCondition(form view.ConditionForm) Edit {
	return func(model *bayes.Model) (string, error) {
		var node bayes.ModelNode
		err := fillCondition(form, &node)
		model.Nodes = append(model.Nodes, node)
		return "Added " + node.Name, err
	}
}

// ChangeCondition changes a node. Its children follow a new name.
func ChangeCondition(name string, form view.ConditionForm) Edit {
	return editNode(name, func(model *bayes.Model, node *bayes.ModelNode) (string, error) {
		before := view.ConditionFormOf(node)
		if err := fillCondition(form, node); err != nil {
			return "", err
		}
		after := view.ConditionFormOf(node)
		if before == after {
			return "", ErrUnchanged
		}
		renameParent(model, name, node.Name)
		return "Changed " + name + ": " + differences(
			difference{"name", before.Name, after.Name},
			difference{"description", before.Description, after.Description},
			difference{"substation", before.Substation, after.Substation},
			difference{"gate", string(before.Gate), string(after.Gate)},
			difference{"probability", before.Probability, after.Probability},
			difference{"critical value", before.Value, after.Value},
			difference{"isolation cost", before.IsolationCost, after.IsolationCost},
		), nil
	})
}

type difference struct{ field, before, after string }

func differences(fields ...difference) string {
	var changed []string
	for _, d := range fields {
		if d.before != d.after {
			changed = append(changed, fmt.Sprintf("%s %s → %s", d.field, cmp.Or(d.before, "none"), cmp.Or(d.after, "none")))
		}
	}
	return strings.Join(changed, ", ")
}

func renameParent(model *bayes.Model, from, to string) {
	for _, child := range model.Nodes {
		if at := slices.Index(child.Parents, from); at >= 0 {
			child.Parents[at] = to
		}
		for i := range child.Exploits {
			if child.Exploits[i].From == from {
				child.Exploits[i].From = to
			}
		}
	}
}

// RemoveCondition removes a node, with the exploits that lead to it and from it.
func RemoveCondition(name string) Edit {
	return editNode(name, func(model *bayes.Model, node *bayes.ModelNode) (string, error) {
		exploits, eased := len(node.Exploits), view.EasedWithout(model, name)
		for i := range model.Nodes {
			child := &model.Nodes[i]
			if slices.Contains(child.Parents, name) {
				return "", fmt.Errorf("the table of %q depends on %q", child.Name, name)
			}
			exploits += len(child.Exploits)
			child.Exploits = slices.DeleteFunc(child.Exploits, func(exploit bayes.Exploit) bool { return exploit.From == name })
			exploits -= len(child.Exploits)
		}
		model.Nodes = slices.DeleteFunc(model.Nodes, func(other bayes.ModelNode) bool { return other.Name == name })
		note := "Deleted " + name
		if exploits > 0 {
			note += fmt.Sprintf(" and its exploits (%d)", exploits)
		}
		if eased != "" {
			note += "; AND gates that no longer need it: " + eased
		}
		return note, nil
	})
}

// Restore returns the edit that brings an earlier version of a graph back.
func (l *Library) Restore(ctx context.Context, id int64, version int) (Edit, error) {
	if version < 1 {
		return nil, refusal.ErrNotFound
	}
	earlier, err := l.Get(ctx, id, version)
	return func(model *bayes.Model) (string, error) {
		*model = *earlier.Model
		return fmt.Sprint("Restored version ", version), nil
	}, err
}
