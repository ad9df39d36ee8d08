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
	"credence/internal/duration"
	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/internal/view"
)

// load reads the stored settings, and the kept signals against them.
func (m *Monitor) load(ctx context.Context, graph view.Graph) error {
	settings := watch.DefaultSettings()
	encoded, err := m.all.db.WatchSettings(ctx, m.id)
	if err == nil {
		err = json.Unmarshal(encoded, &settings)
	}
	if err != nil && !errors.Is(err, refusal.ErrNotFound) {
		return err
	}
	received, err := m.all.db.SignalsReceived(ctx, m.id)
	if err != nil {
		return err
	}
	m.update(func() { m.received = received })
	return m.reread(ctx, graph, settings)
}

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
		err = m.all.db.SetWatchSettings(ctx, m.id, encoded)
	}
	if err != nil {
		return err
	}
	return m.reread(ctx, m.setup.Graph, settings)
}

func rulesFormOf(rules []watch.Rule) view.RulesForm {
	form := view.RulesForm{Reliability: map[string]float64{}}
	for _, rule := range rules {
		form.Reliability[ruleTitle(rule)] = rule.Reliability
	}
	return form
}

// ruleTitle tells rules apart as Key does, in words.
func ruleTitle(rule watch.Rule) string {
	title := strconv.Quote(rule.Node)
	for _, part := range [][2]string{{"signature", rule.Signature}, {"class", rule.Class}, {"host", rule.Host}, {"sensor", rule.Sensor}} {
		if part[1] != "" {
			title += fmt.Sprintf(", %s %q", part[0], part[1])
		}
	}
	return title
}

// AddRules adds all the rules or none. One that differs from an older rule in its reliability
// alone replaces it, unless that has changed since a page showed the rules.
func (m *Monitor) AddRules(ctx context.Context, shown *view.RulesForm, rules ...watch.Rule) error {
	return m.configure(ctx, func(settings *watch.Settings) error {
		if err := (watch.Settings{Rules: rules, EpisodeGap: settings.EpisodeGap}).Validate(m.setup.Graph.Model); err != nil {
			return err
		}
		added := rulesFormOf(rules)
		merged, err := stale.Edit[view.RulesForm]{Base: shown, Sent: added}.Merge(m.setup.Rules)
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

// RemoveRule removes the rule with that Key.
func (m *Monitor) RemoveRule(ctx context.Context, key string) error {
	return m.configure(ctx, func(settings *watch.Settings) error {
		settings.Rules = slices.DeleteFunc(settings.Rules, func(rule watch.Rule) bool { return rule.Key() == key })
		return nil
	})
}

// FollowRenames gives a graph's rules the names that their nodes have after an
// edit, or after an earlier version is restored.
func (all *Monitors) FollowRenames(ctx context.Context, before, after view.Graph) error {
	if _, err := all.db.WatchSettings(ctx, after.ID); errors.Is(err, refusal.ErrNotFound) {
		return nil
	}
	names, err := all.graphs.Renames(ctx, before, after)
	if err != nil || len(names) == 0 {
		return err
	}
	rename := func(settings *watch.Settings) error { //nolint:unparam // configure takes this type
		moved := map[string]bool{}
		for i, node := range watch.NodesOf(before.Model, settings.Rules) {
			if rule := settings.Rules[i]; names[node] != "" {
				settings.Rules[i].Node, rule.Node = node, names[node]
				moved[rule.Key()] = true
			}
		}
		// A node that is gone may have left the same rule under the new name.
		settings.Rules = slices.DeleteFunc(settings.Rules, func(rule watch.Rule) bool { return names[rule.Node] == "" && moved[rule.Key()] })
		for i, rule := range settings.Rules {
			settings.Rules[i].Node = cmp.Or(names[rule.Node], rule.Node)
		}
		return nil
	}
	return all.With(ctx, after.ID, func(m *Monitor) error { return m.configure(ctx, rename) })
}

// SetEpisodeGap changes the gap to a typed one, unless it has changed since a page showed it.
func (m *Monitor) SetEpisodeGap(ctx context.Context, shown *view.GapForm, typed string) error {
	gap, err := duration.Parse(typed)
	if err != nil {
		return refusal.Errorf("the gap %w", err)
	}
	return m.configure(ctx, func(settings *watch.Settings) error {
		edit := stale.Edit[view.GapForm]{Base: shown, Sent: view.GapForm{Gap: time.Duration(gap)}}
		merged, err := edit.Merge(view.GapForm{Gap: settings.EpisodeGap})
		if err != nil {
			return err
		}
		settings.EpisodeGap = merged.Gap
		return watch.Settings{EpisodeGap: merged.Gap}.Validate(m.setup.Graph.Model)
	})
}
