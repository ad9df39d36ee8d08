package server

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"credence/internal/bayes/watch"
	"credence/internal/duration"
	"credence/internal/format/alertlog"
	"credence/internal/format/netfile"
	"credence/internal/format/signals"
	"credence/internal/library"
	"credence/internal/monitor"
	"credence/internal/refusal"
	"credence/internal/workbench"
	"credence/web/templates"
)

func thenShowRules(edit watchAction) watchAction {
	return func(c echo.Context, m *monitor.Monitor) error {
		if err := edit(c, m); err != nil {
			return err
		}
		return render(c, http.StatusOK, templates.WatchRules(m.Setup()))
	}
}

func addRule(c echo.Context, m *monitor.Monitor) error {
	reliability, err := workbench.ProbabilityOr("reliability", c.FormValue("reliability"), watch.DefaultReliability)
	if err != nil {
		return err
	}
	field := func(name string) string { return strings.TrimSpace(c.FormValue(name)) }
	rule := watch.Rule{
		Node: c.FormValue("node"), Sensor: field("sensor"), Signature: field("signature"), Class: field("class"), Host: field("host"), Reliability: reliability,
	}
	return addTypedRules(c, m, rule)
}

func addTypedRules(c echo.Context, m *monitor.Monitor, rules ...watch.Rule) error {
	for _, rule := range rules {
		if rule.Sensor+rule.Signature+rule.Class+rule.Host == "" {
			return refusal.Errorf("give a signature, a class, a host or a sensor; the signature * matches every alert")
		}
	}
	return addRules(c, m, rules)
}

func addRules(c echo.Context, m *monitor.Monitor, rules []watch.Rule) error {
	shown, err := baseOf[monitor.RulesForm](c)
	if err != nil {
		return err
	}
	return m.MergeRules(c.Request().Context(), shown, rules)
}

func uploadRules(c echo.Context, m *monitor.Monitor) error {
	return withPostedFiles(c, library.MaxInputBytes, func(files []netfile.File) error {
		rules, err := signals.ReadRules(files[0].Name, files[0].Content)
		if err != nil {
			return refusal.Wrap(err)
		}
		return addRules(c, m, rules)
	})
}

func removeRule(c echo.Context, m *monitor.Monitor) error {
	return m.RemoveRule(c.Request().Context(), c.FormValue("rule"))
}

func setGap(c echo.Context, m *monitor.Monitor) error {
	gap, err := duration.Parse(c.FormValue("gap"))
	if err != nil {
		return refusal.Errorf("the gap %w", err)
	}
	edit, err := editOf(c, monitor.GapForm{Gap: time.Duration(gap)})
	if err != nil {
		return err
	}
	return m.SetEpisodeGap(c.Request().Context(), edit)
}

// logOrigin reads which sensor wrote a log, and what its times leave out.
func logOrigin(field func(string) string) (sensor string, clock alertlog.Clock, err error) {
	const longestSensor = 200
	if sensor = cmp.Or(strings.TrimSpace(field("sensor")), templates.DefaultSensor); utf8.RuneCountInString(sensor) > longestSensor {
		return "", clock, refusal.Errorf("a sensor's name takes at most %d characters", longestSensor)
	}
	if year := strings.TrimSpace(field("year")); year != "" {
		if clock.Year, err = strconv.Atoi(year); err != nil {
			return "", clock, refusal.Errorf("%.40q is not a year such as 2020", year)
		}
	}
	if zone := strings.TrimSpace(field("zone")); zone != "" {
		clock.Zone, err = alertlog.ParseZone(zone)
	}
	return strings.Clone(sensor), clock, refusal.Wrap(err)
}

// startReplay answers with no text, which clears the form's last problem.
func startReplay(c echo.Context, m *monitor.Monitor, recording monitor.Recording) error {
	speed, err := workbench.NumberOr("speed", c.FormValue("speed"), monitor.AtOnce)
	if err == nil {
		err = m.Replay(recording, speed)
	}
	if err != nil {
		return err
	}
	return c.String(http.StatusOK, "")
}

func replayLog(c echo.Context, m *monitor.Monitor) error {
	return withPostedFiles(c, library.MaxInputBytes, func(files []netfile.File) error {
		sensor, clock, err := logOrigin(c.FormValue)
		if err != nil {
			return err
		}
		columns, err := alertlog.ParseColumns(strings.Split(c.FormValue("columns"), ","))
		if err != nil {
			return refusal.Wrap(err)
		}
		recording, err := monitor.ReadLog(c.Request().Context(), files[0].Name, files[0].Content, sensor, alertlog.Options{Clock: clock, Columns: columns})
		if err != nil {
			return err
		}
		return startReplay(c, m, recording)
	})
}

func (p watchPages) replayDecisions(c echo.Context, m *monitor.Monitor) error {
	ctx := c.Request().Context()
	run, err := p.Runs.Get(ctx, c.FormValue("run"))
	if err != nil {
		return err
	}
	detector, windows, err := p.Runs.Decisions(ctx, run)
	if err != nil {
		return err
	}
	recording, err := monitor.Decisions(run, detector, windows)
	if err != nil {
		return err
	}
	return startReplay(c, m, recording)
}

func stopReplay(c echo.Context, m *monitor.Monitor) error {
	m.StopReplay()
	return c.NoContent(http.StatusNoContent)
}

func clearSignals(c echo.Context, m *monitor.Monitor) error {
	if err := m.Clear(c.Request().Context()); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func acceptProposal(c echo.Context, m *monitor.Monitor) error {
	if err := m.Accept(c.Request().Context(), c.FormValue("proposal")); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
