package db

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"credence/internal/record"
	"credence/internal/refusal"
)

// ErrBadTags refuses tags past their limits.
var ErrBadTags = refusal.Errorf("a run takes at most 20 tags, each of at most 40 characters")

func tidyName(name string) (string, error) {
	name = strings.TrimSpace(name)
	if length := utf8.RuneCountInString(name); length < 1 || length > record.MaxNameLength {
		return name, ErrBadName
	}
	return name, nil
}

// LabelExperiment changes a run's labels, given the present ones, all or nothing.
func (db *DB) LabelExperiment(ctx context.Context, id int64, change func(record.Labels) (record.Labels, error)) error {
	return db.transact(ctx, func(t *tx) {
		var labels record.Labels
		t.scan(refusal.ErrNotFound, `SELECT name, remarks, `+tagsOfRun+` FROM experiments WHERE id = ?`,
			[]any{id}, &labels.Name, &labels.Remarks, fromJSON{&labels.Tags})
		labels, err := change(labels)
		labels = labels.Tidied()
		_, nameErr := tidyName(labels.Name)
		t.fail(cmp.Or(err, nameErr))
		if utf8.RuneCountInString(labels.Remarks) > record.MaxRemarksLength {
			t.fail(refusal.Errorf("notes take at most 10,000 characters"))
		}
		t.exec(`UPDATE experiments SET name = ?, remarks = ? WHERE id = ?`, labels.Name, labels.Remarks, id)
		t.exec(`DELETE FROM tags WHERE experiment_id = ?`, id)
		t.addTags(id, labels.Tags)
	})
}

// AddTags gives each of the runs more tags, all or nothing.
func (db *DB) AddTags(ctx context.Context, runs []record.Run, tags ...string) error {
	tags = record.Labels{Tags: tags}.Tidied().Tags
	return db.transact(ctx, func(t *tx) {
		for _, run := range runs {
			t.addTags(run.ID, tags)
		}
	})
}

func (t *tx) addTags(id int64, tags []string) {
	if len(tags) > record.MaxTags || slices.ContainsFunc(tags, func(tag string) bool { return utf8.RuneCountInString(tag) > record.MaxTagLength }) {
		t.fail(ErrBadTags)
	}
	for _, tag := range tags {
		t.exec(`INSERT INTO tags (experiment_id, tag) VALUES (?, ?) ON CONFLICT DO NOTHING`, id, tag)
	}
	t.scan(ErrBadTags, `SELECT count(*) FROM tags WHERE experiment_id = ? HAVING count(*) <= ?`, []any{id, record.MaxTags}, new(int))
}

// tagsOfRun is a column of JSON.
const tagsOfRun = `(SELECT json_group_array(tag ORDER BY tag) FROM tags WHERE experiment_id = experiments.id)`
