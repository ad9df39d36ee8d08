package db

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"credence/internal/record"
	"credence/internal/refusal"
)

// ErrBadSort refuses a RunFilter's Sort.
var ErrBadSort = refusal.Errorf("runs sort by name, kind, status, trials, owner or started; a minus sign in front reverses the order")

var sortKeys = map[string]string{
	"name": "name COLLATE NOCASE", "kind": "kind", "status": "status", "trials": "total", "started": "created_at",
	"owner": "(SELECT folded_name FROM users WHERE users.id = owner_id)",
}

func direction(descending bool) string {
	return map[bool]string{false: " ASC", true: " DESC"}[descending]
}

func fromOf(f record.RunFilter) (clause string, args []any) {
	clause = ` FROM experiments INDEXED BY experiments_listed WHERE binned_at = 0`
	require := func(condition, value string) {
		if value != "" {
			clause, args = clause+" AND "+condition, append(args, value)
		}
	}
	require(`kind = ?`, f.Kind)
	require(`status = ?`, string(f.Status))
	// The plus signs keep SQLite to one pass over the index.
	require(`+owner_id IN (SELECT id FROM users WHERE name = ? COLLATE NOCASE)`, f.Owner)
	require(`+id IN (SELECT experiment_id FROM tags WHERE tag = ?)`, record.TidyTag(f.Tag))
	for word := range strings.FieldsSeq(strings.ToLower(f.Search)) {
		match, pattern := containing(word)
		clause += fmt.Sprintf(` AND (name %[1]s OR remarks %[1]s OR public_id BETWEEN ? AND ? OR +id IN (SELECT experiment_id FROM tags WHERE instr(tag, ?)))`, match)
		args = append(args, pattern, pattern, word, word+"~", word)
	}
	return clause, args
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// containing returns a test for a word in any letter case, and its argument.
// LIKE is the quicker, but knows the cases of ASCII alone.
func containing(word string) (match, pattern string) {
	if utf8.RuneCountInString(word) == len(word) {
		return `LIKE ? ESCAPE '\'`, "%" + likeEscaper.Replace(word) + "%"
	}
	var glob strings.Builder
	for _, letter := range word {
		cases := []rune{letter}
		for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
			cases = append(cases, other)
		}
		if len(cases) > 1 || strings.ContainsRune("*?[", letter) {
			glob.WriteString("[" + string(cases) + "]")
		} else {
			glob.WriteRune(letter)
		}
	}
	return `GLOB ?`, "*" + glob.String() + "*"
}

// ListExperiments returns a page of the runs outside the bin that pass a
// filter, and how many pass it in all.
func (db *DB) ListExperiments(ctx context.Context, filter record.RunFilter, offset, limit int) (runs []record.Run, total int, err error) {
	by, descending := strings.CutPrefix(cmp.Or(filter.Sort, record.NewestFirst), "-")
	order := " ORDER BY " + sortKeys[by] + direction(descending) + ", created_at DESC, id DESC"
	switch {
	case filter.Status != "" && !slices.Contains(record.Statuses, string(filter.Status)):
		return nil, 0, refusal.Field("status", "is one of %s", strings.Join(record.Statuses, ", "))
	case utf8.RuneCountInString(filter.Search) > record.MaxSearchLength:
		return nil, 0, refusal.Errorf("a search takes at most %d characters", record.MaxSearchLength)
	case sortKeys[by] == "":
		return nil, 0, ErrBadSort
	case by == "started":
		order = " ORDER BY created_at" + direction(descending) + ", id" + direction(descending)
	}
	from, args := fromOf(filter)
	page := `WHERE id IN (SELECT id` + from + order + ` LIMIT ? OFFSET ?)`
	runs, err = collect(ctx, db, experimentFields, selectExperiments+page+order, append(args, limit, offset)...)
	if err != nil || len(runs) < limit && (offset == 0 || len(runs) > 0) {
		return runs, offset + len(runs), err
	}
	total, err = only(column[int](ctx, db, `SELECT count(*)`+from, args...))
	return runs, total, err
}

// OwnersAndTags returns the people and the tags by which runs can be filtered.
func (db *DB) OwnersAndTags(ctx context.Context) (owners, tags []string, err error) {
	if owners, err = column[string](ctx, db, `SELECT name FROM users ORDER BY folded_name`); err != nil {
		return nil, nil, err
	}
	tags, err = column[string](ctx, db, `
		SELECT DISTINCT tag FROM tags WHERE +experiment_id NOT IN (SELECT id FROM experiments WHERE binned_at > 0) ORDER BY tag`)
	return owners, tags, err
}
