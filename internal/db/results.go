package db

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"credence/internal/record"
	"credence/internal/tabular"
)

// ResultSlots is the number of columns c0, c1, … of the results table.
const ResultSlots = 64

// Detail is what a trial leaves for drawing: the content, or a blob's hash.
type Detail struct {
	Content  []byte
	BlobHash string
}

func slotNames(width int) string {
	names := make([]string, width)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	return strings.Join(names, ", ")
}

func prepareResultWriter(ctx context.Context, tx *sql.Tx, width int) (func(FinishedTrial) error, error) {
	insertRow, err := tx.PrepareContext(ctx, `INSERT INTO results (experiment_id, trial, position, `+slotNames(width)+`)
		VALUES (?, ?, ?`+strings.Repeat(", ?", width)+`)`)
	if err != nil {
		return nil, err
	}
	insertDetail, err := tx.PrepareContext(ctx, `INSERT INTO details (experiment_id, trial, content, blob_hash) VALUES (?, ?, ?, ?)`)
	if err != nil {
		return nil, err
	}
	return func(trial FinishedTrial) error {
		for position, row := range trial.Rows {
			args := append(make([]any, 0, 3+width), trial.Experiment, trial.Number, position)
			for _, cell := range row {
				args = append(args, sqlValue(cell))
			}
			if _, err := insertRow.Exec(args...); err != nil {
				return err
			}
		}
		_, err := insertDetail.Exec(trial.Experiment, trial.Number, trial.Detail.Content, trial.Detail.BlobHash)
		return err
	}, nil
}

func sqlValue(cell tabular.Cell) any {
	switch {
	case cell.IsNumber():
		return cell.Float()
	case cell.IsEmpty():
		return nil
	}
	return cell.String()
}

type cellScanner struct{ cell tabular.Cell }

func (s *cellScanner) Scan(value any) error {
	switch value := value.(type) {
	case float64:
		s.cell = tabular.Number(value)
	case string:
		s.cell = tabular.Text(value)
	default:
		s.cell = tabular.Cell{}
	}
	return nil
}

// Results returns a run's results so far, in the order of its trials.
func (db *DB) Results(ctx context.Context, e record.Run) (tabular.Table, error) {
	scanners := make([]cellScanner, len(e.Columns))
	targets := make([]any, len(scanners))
	for i := range scanners {
		targets[i] = &scanners[i]
	}
	rows, err := collect(ctx, db, func(rows *sql.Rows) ([]tabular.Cell, error) {
		err := rows.Scan(targets...)
		row := make([]tabular.Cell, len(scanners))
		for i := range row {
			row[i] = scanners[i].cell
		}
		return row, err
	}, `SELECT `+slotNames(len(scanners))+` FROM results WHERE experiment_id = ? ORDER BY trial, position`, e.ID)
	return tabular.Table{Columns: e.Columns, Rows: rows}, err
}

// Detail returns what a finished trial left for drawing.
func (db *DB) Detail(ctx context.Context, trial TrialKey) (Detail, error) {
	return only(collect(ctx, db, func(rows *sql.Rows) (d Detail, err error) {
		err = rows.Scan(&d.Content, &d.BlobHash)
		return d, err
	}, `SELECT content, blob_hash FROM details WHERE experiment_id = ? AND trial = ?`, trial.Experiment, trial.Number))
}
