package server

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/bayes/watch"
	"credence/internal/format/netfile"
	"credence/internal/format/signals"
	"credence/internal/library"
	"credence/internal/monitor"
	"credence/internal/refusal"
	"credence/internal/view"
	"credence/internal/workbench"
	"credence/web/templates"
)

func thenShowRules(edit watchAction) watchAction {
	return func(c echo.Context, m *monitor.Monitor) error {
		err := edit(c, m)
		return render(c, templates.WatchRules(m.Setup()), err)
	}
}

func addRule(c echo.Context, m *monitor.Monitor) error {
	share, err := workbench.ProbabilityOr("reliability", c.FormValue("reliability"), watch.DefaultReliability)
	if err != nil {
		return err
	}
	typed := apiNewRule{
		Node: c.FormValue("node"), Sensor: c.FormValue("sensor"), Signature: c.FormValue("signature"), Class: c.FormValue("class"), Host: c.FormValue("host"),
		Reliability: new(reliability(share)),
	}
	rules, err := typedRules(typed)
	if err != nil {
		return err
	}
	return addRules(c, m, rules)
}

func addRules(c echo.Context, m *monitor.Monitor, rules []watch.Rule) error {
	shown, err := baseOf[view.RulesForm](c)
	if err != nil {
		return err
	}
	return m.AddRules(c.Request().Context(), shown, rules...)
}

func uploadRules(c echo.Context, m *monitor.Monitor) error {
	return withPostedFiles(c.Request(), library.MaxInputBytes, func(files []netfile.File) error {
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
	shown, err := baseOf[view.GapForm](c)
	if err != nil {
		return err
	}
	return m.SetEpisodeGap(c.Request().Context(), shown, c.FormValue("gap"))
}

// startReplay answers with no text, which clears the form's last problem.
func startReplay(c echo.Context, m *monitor.Monitor, recording monitor.Recording) error {
	speed, err := workbench.NumberOr("speed", c.FormValue("speed"), monitor.AtOnce)
	if err != nil {
		recording.Discard()
		return err
	}
	if err := m.Replay(recording, speed); err != nil {
		return err
	}
	return c.String(http.StatusOK, "")
}

func replayLog(c echo.Context, m *monitor.Monitor) error {
	return withPostedFiles(c.Request(), library.MaxInputBytes, func(files []netfile.File) error {
		recording, err := m.Record(c.Request().Context(), monitor.Log{
			Name: files[0].Name, Content: files[0].Content,
			Sensor: c.FormValue("sensor"), Year: c.FormValue("year"), Zone: c.FormValue("zone"), Columns: strings.Split(c.FormValue("columns"), ","),
		})
		if err != nil {
			return err
		}
		return startReplay(c, m, recording)
	})
}

func (p watchPages) replayDecisions(c echo.Context, m *monitor.Monitor) error {
	ctx := c.Request().Context()
	run, err := p.runs.Get(ctx, c.FormValue("run"))
	if err != nil {
		return err
	}
	detector, windows, err := p.runs.Decisions(ctx, run)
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
	return noContent(c, nil)
}

func clearSignals(c echo.Context, m *monitor.Monitor) error {
	return noContent(c, m.Clear(c.Request().Context()))
}

func acceptProposal(c echo.Context, m *monitor.Monitor) error {
	return noContent(c, m.Accept(c.Request().Context(), c.FormValue("proposal")))
}
