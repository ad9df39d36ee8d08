package workbench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"credence/internal/bayes/watch"
	"credence/internal/db"
)

// storePause is how long signals gather before they are written together, and so
// the most that a crash loses.
const storePause = 500 * time.Millisecond

type storedBatch struct {
	Signals   []watch.Signal `json:"signals"`
	Simulated bool           `json:"simulated,omitempty"`
}

func (m *Monitor) load(ctx context.Context) error {
	library, settings := m.all.library, watch.DefaultSettings()
	graph, err := library.Get(ctx, m.id, 0)
	if err != nil {
		return err
	}
	encoded, err := library.DB.WatchSettings(ctx, m.id)
	if err == nil {
		err = json.Unmarshal(encoded, &settings)
	}
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	rows, err := library.DB.SignalBatches(ctx, m.id)
	if err != nil {
		return err
	}
	for _, row := range rows {
		var batch storedBatch
		if err := json.Unmarshal(row.Signals, &batch); err != nil {
			return err
		}
		m.signals, m.simulated = last(append(m.signals, batch.Signals...), MaxSignals), batch.Simulated
		m.received, m.stored = row.Position, row.Position
	}
	return m.reread(ctx, graph, settings)
}

// tend stores the signals, and notices new versions of the graph.
func (m *Monitor) tend() {
	life := m.all.life
	for alive := true; alive; {
		alive = pause(life, storePause)
		if err := m.store(context.WithoutCancel(life)); err != nil {
			slog.Error("alerts could not be stored", "graph", m.id, "error", err)
		}
		// A graph in the bin is not found, and may come back.
		if err := m.follow(life); err != nil && life.Err() == nil && !errors.Is(err, db.ErrNotFound) {
			slog.Error("a watched graph could not be read", "graph", m.id, "error", err)
		}
	}
}

func (m *Monitor) store(ctx context.Context) error {
	m.editing.Lock()
	defer m.editing.Unlock()
	m.mu.Lock()
	batch, position := storedBatch{last(m.signals, m.received-m.stored), m.simulated}, m.received
	m.mu.Unlock()
	if position == m.stored {
		return nil
	}
	encoded, err := json.Marshal(batch)
	if err == nil {
		err = m.all.library.DB.AddSignalBatch(ctx, m.id, db.SignalBatch{Position: position, Signals: encoded}, MaxSignals)
	}
	if err == nil {
		m.stored = position
	}
	m.update(func() { m.unsaved = err != nil })
	return err
}

// configure stores and applies a changed copy of the settings.
func (m *Monitor) configure(ctx context.Context, change func(*watch.Settings) error) error {
	m.editing.Lock()
	defer m.editing.Unlock()
	settings := m.setup.Settings
	settings.Rules = slices.Clone(settings.Rules)
	if err := change(&settings); err != nil {
		return Refuse(err)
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
	return fmt.Sprintf("%q", []string{rule.Node, rule.Sensor, rule.Signature, rule.Host})
}

// RemoveRule removes the rule with that RuleKey.
func (m *Monitor) RemoveRule(ctx context.Context, key string) error {
	return m.configure(ctx, func(settings *watch.Settings) error {
		settings.Rules = slices.DeleteFunc(settings.Rules, func(rule watch.Rule) bool { return RuleKey(rule) == key })
		return nil
	})
}

// SetEpisodeGap sets the silence that ends an episode.
func (m *Monitor) SetEpisodeGap(ctx context.Context, gap time.Duration) error {
	return m.configure(ctx, func(settings *watch.Settings) error {
		settings.EpisodeGap = gap
		return watch.Settings{EpisodeGap: gap}.Validate(m.setup.Graph.Model)
	})
}

// Clear stops any replay, and forgets every signal. The rules stay.
func (m *Monitor) Clear(ctx context.Context) error {
	m.StopReplay()
	m.editing.Lock()
	defer m.editing.Unlock()
	if err := m.all.library.DB.ClearSignals(ctx, m.id); err != nil {
		return err
	}
	m.update(func() {
		m.signals, m.received, m.stored, m.simulated, m.unsaved, m.replay = nil, 0, 0, false, false, nil
	})
	return m.reread(ctx, m.setup.Graph, m.setup.Settings)
}

// NumberOr reads a typed number, for which an empty text stands for fallback.
func NumberOr(label, text string, fallback float64) (float64, error) {
	if strings.TrimSpace(text) == "" {
		return fallback, nil
	}
	number, err := typedNumber(label, text)
	return number, Refuse(err)
}
