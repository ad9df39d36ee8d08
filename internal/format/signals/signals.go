// Package signals reads what a graph is watched by: alerts as signals, and tables of rules.
package signals

import (
	"cmp"
	"context"
	"io"
	"strings"

	"credence/internal/bayes/watch"
	"credence/internal/format/alertlog"
	"credence/internal/format/table"
	"credence/internal/format/textfile"
)

// FromAlert returns the signal of a sensor's alert.
func FromAlert(sensor string, alert alertlog.Alert) watch.Signal {
	return watch.Signal{
		Time: alert.Time, Sensor: sensor, Signature: alert.Signature, Message: alert.Message, Class: alert.Class,
		Host: alert.Target(), Source: alert.Attacker(), Score: 1,
	}
}

// ReadRules reads a table with the column node, at least one of sensor,
// signature, class and host, and optionally reliability, as a share or a percentage.
func ReadRules(name string, r io.Reader) ([]watch.Rule, error) {
	rows, err := table.Open(context.Background(), name, r)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	node, reliability := rows.Column("node", "name"), rows.Column("reliability")
	sensor, signature, class, host := rows.Column("sensor"), rows.Column("signature"), rows.Column("class"), rows.Column("host")
	if node < 0 || max(sensor, signature, class, host) < 0 {
		return nil, textfile.Errorf(name, 0, "rules need the column node, and one of sensor, signature, class and host; the header has %s",
			strings.Join(rows.Columns(), ", "))
	}
	var rules []watch.Rule
	for rows.Next() {
		rule := watch.Rule{Node: rows.Row()[node], Sensor: rows.Cell(sensor), Signature: rows.Cell(signature), Class: rows.Cell(class), Host: rows.Cell(host)}
		if rule.Node == "" {
			return nil, rows.Errorf(rows.Line(), node, "the rule names no node")
		}
		rule.Reliability = watch.DefaultReliability
		if err := rule.Check(); err != nil {
			return nil, rows.Errorf(rows.Line(), host, "%v", err)
		}
		if text := rows.Cell(reliability); text != "" {
			var isNumber bool
			if rule.Reliability, isNumber = table.Share(text); !isNumber || rule.Check() != nil {
				return nil, rows.Errorf(rows.Line(), reliability, "%q is no reliability: write a number above 0 and at most 1, or a percentage with %%", text)
			}
		}
		if rules = append(rules, rule); len(rules) > watch.MaxRules {
			return nil, rows.Errorf(rows.Line(), node, "there are more than %d rules", watch.MaxRules)
		}
	}
	if len(rules) == 0 {
		return nil, cmp.Or(rows.Err(), textfile.Errorf(name, 0, "there are no rules below the header"))
	}
	return rules, rows.Err()
}
