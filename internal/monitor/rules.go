package monitor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"credence/internal/bayes/watch"
	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/internal/view"
)

// configure stores and applies a changed copy of the settings.
func (m *Monitor) configure(ctx context.Context, change func(*watch.Settings) error) error {
	m.editing.Lock()
	defer m.editing.Unlock()
	settings := m.setup.Settings
	settings.Rules = slices.Clone(settings.Rules)
	if err := change(&settings); err != nil {
		return refusal.Wrap(err)
	}
	encoded, err := json.Marshal(settings)
	if err == nil {
		err = m.all.library.DB.SetWatchSettings(ctx, m.id, encoded)
	}
	if err != nil {
		return err
	}
	return m.reread(ctx, m.setup.Graph, settings)
}

// RulesForm is the rules as a page shows them.
type RulesForm struct {
	// Reliability is by ruleTitle.
	Reliability map[string]float64 `label:"reliability of the rule for"`
}

// RulesFormOf returns the form of some rules.
func RulesFormOf(rules []watch.Rule) RulesForm {
	form := RulesForm{map[string]float64{}}
	for _, rule := range rules {
		form.Reliability[ruleTitle(rule)] = rule.Reliability
	}
	return form
}

// ruleTitle tells rules apart as RuleKey does, in words.
func ruleTitle(rule watch.Rule) string {
	title := strconv.Quote(rule.Node)
	for _, part := range [][2]string{{"signature", rule.Signature}, {"class", rule.Class}, {"host", rule.Host}, {"sensor", rule.Sensor}} {
		if part[1] != "" {
			title += fmt.Sprintf(", %s %q", part[0], part[1])
		}
	}
	return title
}

// AddRules adds all the rules or none. One that differs from an older rule in
// its reliability alone replaces it.
func (m *Monitor) AddRules(ctx context.Context, rules ...watch.Rule) error {
	return m.MergeRules(ctx, nil, rules)
}

// MergeRules is AddRules from a page, which replaces only what it has shown.
func (m *Monitor) MergeRules(ctx context.Context, shown *RulesForm, rules []watch.Rule) error {
	return m.configure(ctx, func(settings *watch.Settings) error {
		if err := suits(m.setup.Graph, rules...); err != nil {
			return err
		}
		added := RulesFormOf(rules)
		merged, err := stale.Edit[RulesForm]{Base: shown, Sent: added}.Merge(RulesFormOf(settings.Rules))
		if err != nil {
			return err
		}
		settings.Rules = slices.DeleteFunc(settings.Rules, func(old watch.Rule) bool { return added.Reliability[ruleTitle(old)] > 0 })
		for _, rule := range rules {
			// One that was shown, and has been removed since, is added again.
			rule.Reliability = cmp.Or(merged.Reliability[ruleTitle(rule)], rule.Reliability)
			settings.Rules = append(settings.Rules, rule)
		}
		if len(settings.Rules) > watch.MaxRules {
			return fmt.Errorf("that would make %d rules, and the limit is %d", len(settings.Rules), watch.MaxRules)
		}
		return nil
	})
}

// RuleKey identifies a rule, wherever others' edits have moved it in the list.
func RuleKey(rule watch.Rule) string {
	return fmt.Sprintf("%q", []string{rule.Node, rule.Sensor, rule.Signature, rule.Class, rule.Host})
}

// RemoveRule removes the rule with that RuleKey.
func (m *Monitor) RemoveRule(ctx context.Context, key string) error {
	return m.configure(ctx, func(settings *watch.Settings) error {
		settings.Rules = slices.DeleteFunc(settings.Rules, func(rule watch.Rule) bool { return RuleKey(rule) == key })
		return nil
	})
}

// FollowRenames gives a graph's rules the names that their nodes have after an
// edit, or after an earlier version is restored.
func (all *Monitors) FollowRenames(ctx context.Context, before, after view.Graph) error {
	if _, err := all.library.DB.WatchSettings(ctx, after.ID); errors.Is(err, refusal.ErrNotFound) {
		return nil
	}
	names, err := all.library.Renames(ctx, before, after)
	if err != nil || len(names) == 0 {
		return err
	}
	m, err := all.Of(ctx, after.ID)
	if err != nil {
		return err
	}
	return m.configure(ctx, func(settings *watch.Settings) error {
		moved := map[string]bool{}
		for _, rule := range settings.Rules {
			if rule.Node = names[rule.Node]; rule.Node != "" {
				moved[RuleKey(rule)] = true
			}
		}
		// A node that is gone may have left the same rule under the new name.
		settings.Rules = slices.DeleteFunc(settings.Rules, func(rule watch.Rule) bool { return names[rule.Node] == "" && moved[RuleKey(rule)] })
		for i, rule := range settings.Rules {
			settings.Rules[i].Node = cmp.Or(names[rule.Node], rule.Node)
		}
		return nil
	})
}

// GapForm says how long an episode may go without a new node.
type GapForm struct{ Gap time.Duration }

// SetEpisodeGap changes the gap.
func (m *Monitor) SetEpisodeGap(ctx context.Context, edit stale.Edit[GapForm]) error {
	return m.configure(ctx, func(settings *watch.Settings) error {
		merged, err := edit.Merge(GapForm{settings.EpisodeGap})
		if err != nil {
			return err
		}
		settings.EpisodeGap = merged.Gap
		return watch.Settings{EpisodeGap: merged.Gap}.Validate(m.setup.Graph.Model)
	})
}
