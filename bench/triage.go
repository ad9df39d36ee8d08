//go:build linux && bench

package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"credence/internal/lists"
	"credence/internal/seed"
)

// triageSuite measures `credence triage` on real alerts, on simulated ones, and on large tables.
func triageSuite(ctx context.Context, s *session) report {
	b := triageBench{s, s.buildServer(ctx)}
	seeds, alerts := sized(s, 10, 1), sized(s, 5_000_000, 50_000)
	r := report{setting: fmt.Sprintf("%d simulated logs; tables of %d alerts.", seeds, alerts)}
	r.figures = slices.Concat(b.real(ctx, "ait", "AIT", 24), b.real(ctx, "ait-quiet", "AIT without scans", 11), b.simulated(ctx, seeds))
	for _, hosts := range []int{50, 5000} {
		table := b.table(alerts, hosts)
		for _, live := range []bool{false, true} {
			name, command := fmt.Sprintf("%d hosts, a file", hosts), exec.CommandContext(ctx, b.program, "triage", table)
			if live {
				name, command = fmt.Sprintf("%d hosts, standard input", hosts), exec.CommandContext(ctx, b.program, "triage", "-")
				input := must(os.Open(table))
				defer input.Close()
				command.Stdin = input
			}
			process := onOneThread(command)
			r.figures = append(r.figures,
				figure{name: name + ", alerts a second", ours: float64(alerts) / spentSeconds(process), target: 500_000, bound: noLess},
				figure{name: name + ", peak MB", ours: peakMB(process), target: 200})
		}
	}
	return r
}

type triageBench struct {
	*session
	program string
}

// incidentScore is what score_incidents.py prints.
type incidentScore struct{ found, steps, falseIncidents, falseMinutes float64 }

// score triages each network of a folder, on the alerts of one sensor or, if that is empty, of all.
func (b triageBench) score(ctx context.Context, folder, sensor, budget string) (s incidentScore) {
	folder = filepath.Join(sharedAlerts, folder)
	args := []string{"-B", filepath.Join("..", "shared", "tools", "score_incidents.py"), folder}
	for _, network := range []string{"fox", "russellmitchell", "santos", "wardbeck"} {
		log, incidents := filepath.Join(folder, network+".csv.gz"), filepath.Join(b.scratch, network+".incidents.csv")
		if sensor != "" {
			log = b.onlyOf(log, sensor)
		}
		check(os.WriteFile(incidents, must(exec.CommandContext(ctx, b.program, "triage", "--false-alarms", budget, log).Output()), 0o600))
		args = append(args, network+"="+incidents)
	}
	must(fmt.Sscanf(string(must(exec.CommandContext(ctx, "python3", args...).Output())),
		"%g of %g steps; a day, %g false incidents and %g", &s.found, &s.steps, &s.falseIncidents, &s.falseMinutes))
	return s
}

// onlyOf copies a sensor's rows, one at a time, as what the harness holds counts toward a command's memory.
func (b triageBench) onlyOf(log, sensor string) string {
	file := must(os.Create(filepath.Join(b.scratch, "sensor.csv")))
	out := bufio.NewWriter(file)
	for rows := bufio.NewScanner(must(gzip.NewReader(bytes.NewReader(readFile(log))))); rows.Scan(); {
		if row := rows.Text(); strings.HasPrefix(row, "time,") || strings.Contains(row, ","+sensor+",") {
			fmt.Fprintln(out, row)
		}
	}
	check(errors.Join(out.Flush(), file.Close()))
	return file.Name()
}

func (b triageBench) real(ctx context.Context, folder, title string, target float64) []figure {
	all := b.score(ctx, folder, "", "")
	found := figure{name: fmt.Sprintf("%s, steps found of %g", title, all.steps), ours: all.found, target: target, bound: noLess}
	wrong := figure{name: title + ", false incidents a day", ours: all.falseIncidents, target: 1}
	founds, wrongs := []figure{found}, []figure{wrong}
	// The best sensor also gets a larger budget, with which it raises about as many false incidents as all do.
	for _, rival := range []struct{ title, sensor, budget string }{
		{"AMiner alone", "aminer", ""}, {"AMiner alone, with a budget of 5", "aminer", "5"}, {"Wazuh alone", "wazuh", ""}, {"Suricata alone", "suricata", ""},
	} {
		alone := b.score(ctx, folder, rival.sensor, rival.budget)
		founds, wrongs = append(founds, found.beside(rival.title, alone.found)), append(wrongs, wrong.beside(rival.title, alone.falseIncidents))
	}
	return append(slices.Concat(founds, wrongs), figure{name: title + ", false host-minutes a day", ours: all.falseMinutes, target: 10})
}

// simulated pools the preset's trials over seeds.
func (b triageBench) simulated(ctx context.Context, seeds int) []figure {
	type tally struct{ found, attacks, wrong, days float64 }
	methods := map[string]tally{}
	for i := range uint64(seeds) {
		output := must(exec.CommandContext(ctx, b.program, "run", filepath.Join("examples", "triage.json"), "--seed", fmt.Sprint(b.seed+i)).Output())
		rows := must(csv.NewReader(bytes.NewReader(output)).ReadAll())
		column := lists.Positions(rows[0])
		for _, row := range rows[1:] {
			t, of := methods[row[column["method"]]], func(name string) float64 { return parseNumber(row[column[name]]) }
			methods[row[column["method"]]] = tally{t.found + of("attacks_found"), t.attacks + of("attacks"), t.wrong + of("false_incidents"), t.days + 1}
		}
	}
	all := methods["triage"]
	found := figure{name: fmt.Sprintf("Simulated, attacks found of %g", all.attacks), ours: all.found}
	wrong := figure{name: "Simulated, false incidents a day", ours: all.wrong / all.days, target: 1}
	founds, wrongs := []figure(nil), []figure{wrong}
	for _, method := range []string{"only network IDS", "only host agent", "rule dempster", "rule cautious"} {
		t := methods[method]
		founds, wrongs = append(founds, found.beside(method, t.found)), append(wrongs, wrong.beside(method, t.wrong/t.days))
	}
	return append(founds, wrongs...)
}

// table writes ten days of alerts in time order. Hardly any repeats another of its minute, which is the slow case.
func (b triageBench) table(alerts, hosts int) string {
	rng := seed.Rand(b.seed, "triage")
	file, signatures := must(os.Create(filepath.Join(b.scratch, "alerts.csv"))), rand.NewZipf(rng, 1.7, 1, 2000)
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "time,sensor,signature,host")
	for i := range alerts {
		signature := signatures.Uint64()
		fmt.Fprintf(out, "%d,ids%d,Rule %d was matched,host%d\n", 1_700_000_000+i*10*86400/alerts, signature%3, signature, rng.IntN(hosts))
	}
	check(errors.Join(out.Flush(), file.Close()))
	return file.Name()
}
