package workbench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"credence/internal/bayes/watch"
	"credence/internal/db"
	"credence/internal/refusal"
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

// AddRules adds all the rules or none. One that differs from an older rule in
// its reliability alone replaces it.
func (m *Monitor) AddRules(ctx context.Context, rules ...watch.Rule) error {
	return m.configure(ctx, func(settings *watch.Settings) error {
		if err := suits(m.setup.Graph, rules...); err != nil {
			return err
		}
		added := map[string]bool{}
		for _, rule := range rules {
			added[RuleKey(rule)] = true
		}
		settings.Rules = append(slices.DeleteFunc(settings.Rules, func(old watch.Rule) bool { return added[RuleKey(old)] }), rules...)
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

// MoveRules gives a graph's rules for a node to the name that it now has.
func (all *Monitors) MoveRules(ctx context.Context, id int64, from, to string) error {
	if _, err := all.library.DB.WatchSettings(ctx, id); from == to || errors.Is(err, db.ErrNotFound) {
		return nil
	}
	m, err := all.Of(ctx, id)
	if err != nil {
		return err
	}
	return m.configure(ctx, func(settings *watch.Settings) error {
		moved := map[string]bool{}
		for _, rule := range settings.Rules {
			if rule.Node == from {
				rule.Node = to
				moved[RuleKey(rule)] = true
			}
		}
		// A node that is gone may have left the same rule under the new name.
		settings.Rules = slices.DeleteFunc(settings.Rules, func(rule watch.Rule) bool { return moved[RuleKey(rule)] })
		for i := range settings.Rules {
			if settings.Rules[i].Node == from {
				settings.Rules[i].Node = to
			}
		}
		return nil
	})
}

// SetEpisodeGap sets how long an episode may go without a new node.
func (m *Monitor) SetEpisodeGap(ctx context.Context, gap time.Duration) error {
	return m.configure(ctx, func(settings *watch.Settings) error {
		settings.EpisodeGap = gap
		return watch.Settings{EpisodeGap: gap}.Validate(m.setup.Graph.Model)
	})
}
