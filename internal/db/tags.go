package db

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"unicode/utf8"

	"credence/internal/record"
	"credence/internal/refusal"
)

// Errors of a run's labels.
var (
	ErrBadTags     = refusal.Errorf("a run takes at most 20 tags, each of at most 40 characters")
	ErrLongRemarks = refusal.Errorf("notes take at most 10,000 characters")
)

func tidyName(name string) (string, error) {
	name = strings.TrimSpace(name)
	if length := utf8.RuneCountInString(name); length < 1 || length > record.MaxNameLength {
		return name, ErrBadName
	}
	return name, nil
}

// LabelExperiment changes a run's labels, given the present ones, all or nothing.
func (db *DB) LabelExperiment(ctx context.Context, id int64, change func(record.Labels) (record.Labels, error)) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		var labels record.Labels
		err := tx.QueryRow(`SELECT name, remarks, `+tagsOfRun+` FROM experiments WHERE id = ?`, id).Scan(&labels.Name, &labels.Remarks, fromJSON{&labels.Tags})
		if err != nil {
			return orNotFound(err)
		}
		if labels, err = change(labels); err != nil {
			return err
		}
		labels = labels.Tidied()
		if _, err := tidyName(labels.Name); err != nil {
			return err
		}
		if utf8.RuneCountInString(labels.Remarks) > record.MaxRemarksLength {
			return ErrLongRemarks
		}
		if _, err := tx.Exec(`UPDATE experiments SET name = ?, remarks = ? WHERE id = ?`, labels.Name, labels.Remarks, id); err != nil {
			return err
		}
		if _, err := tx.Exec(`DELETE FROM tags WHERE experiment_id = ?`, id); err != nil {
			return err
		}
		return addTags(tx, id, labels.Tags)
	})
}

// AddTags gives each of the runs more tags, all or nothing.
func (db *DB) AddTags(ctx context.Context, runs []record.Run, tags ...string) error {
	tags = record.Labels{Tags: tags}.Tidied().Tags
	return db.transact(ctx, func(tx *sql.Tx) error {
		for _, run := range runs {
			if err := addTags(tx, run.ID, tags); err != nil {
				return err
			}
		}
		return nil
	})
}

func addTags(tx *sql.Tx, id int64, tags []string) error {
	if len(tags) > record.MaxTags || slices.ContainsFunc(tags, func(tag string) bool { return utf8.RuneCountInString(tag) > record.MaxTagLength }) {
		return ErrBadTags
	}
	for _, tag := range tags {
		if _, err := tx.Exec(`INSERT INTO tags (experiment_id, tag) VALUES (?, ?) ON CONFLICT DO NOTHING`, id, tag); err != nil {
			return err
		}
	}
	var count int
	err := tx.QueryRow(`SELECT count(*) FROM tags WHERE experiment_id = ?`, id).Scan(&count)
	if count > record.MaxTags {
		return ErrBadTags
	}
	return err
}

// tagsOfRun is a column of JSON.
const tagsOfRun = `(SELECT json_group_array(tag ORDER BY tag) FROM tags WHERE experiment_id = experiments.id)`
