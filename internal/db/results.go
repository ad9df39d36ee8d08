package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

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

// ledger stores the results of one run in a transaction, and counts them.
type ledger struct {
	*tx
	// run has no Status if it has ended, or the bin was emptied meanwhile.
	run       record.Run
	insertRow string
}

func (t *tx) openLedger(id int64) *ledger {
	run, width := record.Run{ID: id}, 0
	t.scan(nil, `SELECT status, total, done, failed, json_array_length(result_columns) FROM experiments WHERE id = ? AND `+isUnfinished,
		[]any{id}, &run.Status, &run.Total, &run.Done, &run.Failed, &width)
	return &ledger{t, run, `INSERT INTO results (experiment_id, trial, position, ` + slotNames(width) + `) VALUES (?, ?, ?` + strings.Repeat(", ?", width) + `)`}
}

// store ignores a second result for a trial, and one for a run that has ended.
func (l *ledger) store(trial FinishedTrial) error {
	const finish = `UPDATE trials SET status = iif(?, 'failed', 'done'), worker = ?, architecture = ?
		WHERE experiment_id = ? AND number = ? AND status = 'pending'`
	if l.run.Status == "" || !l.exec(finish, trial.Failed, trial.Worker, trial.Architecture, l.run.ID, trial.Number) {
		return l.err
	}
	for position, row := range trial.Rows {
		args := append(make([]any, 0, 3+len(row)), l.run.ID, trial.Number, position)
		for _, cell := range row {
			args = append(args, sqlValue(cell))
		}
		l.exec(l.insertRow, args...)
	}
	l.exec(`INSERT INTO details (experiment_id, trial, content, blob_hash) VALUES (?, ?, ?, ?)`,
		l.run.ID, trial.Number, trial.Detail.Content, trial.Detail.BlobHash)
	if l.run.Done++; trial.Failed {
		l.run.Failed++
	}
	return l.err
}

// close stores the counts, and reports whether they complete the run.
func (l *ledger) close() (complete bool) {
	run, finishedAt := l.run, int64(0)
	if run.Done == run.Total {
		run.Status, finishedAt = record.Done, time.Now().UnixMilli()
		if run.Failed == run.Total {
			run.Status = record.Failed
		}
	}
	const update = `UPDATE experiments SET status = ?, done = ?, failed = ?, finished_at = ? WHERE id = ? AND ` + isUnfinished
	return l.exec(update, run.Status, run.Done, run.Failed, finishedAt, run.ID) && run.Status.Final()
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

// scanResults passes the run's rows that the rest of a query selects to visit, in a slice that it reuses.
func (db *DB) scanResults(ctx context.Context, e record.Run, visit func([]tabular.Cell), rest string, args ...any) error {
	row, values, targets := make([]tabular.Cell, len(e.Columns)), make([]any, len(e.Columns)), make([]any, len(e.Columns))
	for i := range values {
		targets[i] = &values[i]
	}
	return db.each(ctx, func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range values {
			if number, isNumber := value.(float64); isNumber {
				row[i] = tabular.Number(number)
			} else {
				text, _ := value.(string)
				row[i] = tabular.Text(text)
			}
		}
		visit(row)
		return nil
	}, `SELECT `+slotNames(len(e.Columns))+` FROM results WHERE experiment_id = ? `+rest, append([]any{e.ID}, args...)...)
}

func (db *DB) collectResults(ctx context.Context, e record.Run, rest string, args ...any) (rows [][]tabular.Cell, _ error) {
	err := db.scanResults(ctx, e, func(row []tabular.Cell) { rows = append(rows, slices.Clone(row)) }, rest, args...)
	return rows, err
}

// ReadResults passes on the results of the listed trials and of those after the last, in a slice that it reuses.
func (db *DB) ReadResults(ctx context.Context, e record.Run, last int, listed []int, visit func([]tabular.Cell)) error {
	return errors.Join(
		db.scanResults(ctx, e, visit, `AND trial IN (SELECT value FROM json_each(?)) ORDER BY trial, position`, jsonList(listed)),
		db.scanResults(ctx, e, visit, `AND trial > ? ORDER BY trial, position`, last))
}

// Results streams a run's results in the order of its trials. It reads in
// batches, so that a slow reader holds no connection.
func (db *DB) Results(e record.Run) tabular.Stream {
	const batch = `AND (trial, position) > (?, ?) ORDER BY trial, position LIMIT 1000`
	return tabular.Stream{Columns: e.Columns, Rows: func(ctx context.Context) tabular.Rows {
		return func(yield func([]tabular.Cell, error) bool) {
			for trial, position, more := 0.0, 0, true; more; {
				rows, err := db.collectResults(ctx, e, batch, int(trial), position)
				if more = len(rows) > 0; err != nil {
					yield(nil, err)
					return
				}
				for _, row := range rows {
					if position++; row[0].Float() != trial {
						trial, position = row[0].Float(), 0
					}
					if !yield(row, nil) {
						return
					}
				}
			}
		}
	}}
}

func conditionsOf(filters []tabular.Filter) (conditions string, args []any) {
	for _, filter := range filters {
		var number any
		if x, _ := strconv.ParseFloat(filter.Value, 64); tabular.Number(x).String() == filter.Value {
			number = x
		}
		conditions, args = conditions+fmt.Sprintf(`AND c%d IN (?, ?) `, filter.Column), append(args, filter.Value, number)
	}
	return conditions, args
}

// CountResults returns how many of a run's results pass the filters.
func (db *DB) CountResults(ctx context.Context, e record.Run, filters []tabular.Filter) (int, error) {
	conditions, args := conditionsOf(filters)
	return only(column[int](ctx, db, `SELECT count(*) FROM results WHERE experiment_id = ? `+conditions, append([]any{e.ID}, args...)...))
}

// SelectResults returns some of the rows that tabular.Table.Select would.
func (db *DB) SelectResults(ctx context.Context, e record.Run, selection tabular.Selection, offset, limit int) ([][]tabular.Cell, error) {
	conditions, args := conditionsOf(selection.Filters)
	order := `ORDER BY trial, position`
	if selection.Sorted {
		order = fmt.Sprintf(`ORDER BY c%d%s NULLS LAST, trial, position`, selection.By, direction(selection.Descending))
	}
	// Only keys are sorted, as whole rows take much longer.
	page := `SELECT trial, position FROM results WHERE experiment_id = ?1 ` + conditions + order + ` LIMIT ? OFFSET ?`
	return db.collectResults(ctx, e, `AND (trial, position) IN (`+page+`) `+order, append(args, limit, offset)...)
}

// Detail returns what a finished trial left for drawing.
func (db *DB) Detail(ctx context.Context, trial TrialKey) (Detail, error) {
	fields := func(d *Detail) []any { return []any{&d.Content, &d.BlobHash} }
	return only(collect(ctx, db, fields, `SELECT content, blob_hash FROM details WHERE experiment_id = ? AND trial = ?`, trial.Experiment, trial.Number))
}
