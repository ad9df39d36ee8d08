package sitetest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	// AlertHeader goes before the rows below.
	AlertHeader = "time,sensor,signature,host\n"
	// Intrusion is 2023-11-17T12:00:00Z.
	Intrusion = 1_700_222_400
)

// RoutineAlerts has a row a minute, for the hours from the intrusion.
func RoutineAlerts(from, until int) (rows string) {
	var log strings.Builder
	for minute := 60 * from; minute < 60*until; minute++ {
		fmt.Fprintf(&log, "%d,%s,Routine,host%d\n", Intrusion+60*minute+7, []string{"ids", "agent"}[minute&1], (minute+6000)%5)
	}
	return log.String()
}

// IntrusionAlerts are those of two sensors, on one host.
var IntrusionAlerts = strings.Repeat(fmt.Sprintf("%d,ids,=<b>Exploit,host1\n", Intrusion), 40) + fmt.Sprintf("%d,agent,New account,HOST1\n", Intrusion+20)

// UploadedTestbed uploads the tables and alerts of three short scenarios, and returns a manifest that names them.
func (s *Site) UploadedTestbed() string {
	noise, start := rand.New(rand.NewPCG(1, 2)), time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)
	var scenarios []string
	for day := range 3 {
		log := "time,signature\n"
		for second := range int64(200) {
			log += fmt.Sprintf("%d,ARP spoof\n", start.Unix()+400+second)
		}
		files := []string{fmt.Sprintf(`{"path": %q, "kind": "alerts"}`, s.Uploaded("ids.csv", log))}
		for _, location := range []string{"master", "relay"} {
			table := "time,packets,delay\n"
			for second := 0; second < 900; second += 3 {
				table += fmt.Sprintf("%s,%f,%f\n", start.Add(time.Duration(second)*time.Second).Format(time.RFC3339),
					noise.NormFloat64()+float64(second/300%2*2), noise.Float64())
			}
			files = append(files, fmt.Sprintf(`{"path": %q, "location": %q, "physical": ["delay"]}`, s.Uploaded(location+".csv", table), location))
		}
		scenarios = append(scenarios, fmt.Sprintf(`{"name": "day %d", "files": [%s],
			"attacks": [{"start": "2024-03-04T12:05:00Z", "end": "2024-03-04T12:10:00Z"}]}`, day, strings.Join(files, ",")))
	}
	return `{"scenarios": [` + strings.Join(scenarios, ",") + `]}`
}
