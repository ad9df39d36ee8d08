package server

import (
	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/calculator"
	"credence/internal/menu"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
)

// cellSchema stands for tabular.Cell in the document.
type cellSchema struct{}

// Schema implements huma.SchemaProvider.
func (cellSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeNumber}, {Type: huma.TypeString}, {Type: "null"}}}
}

type apiReport struct {
	Answer   string       `json:"answer"`
	Support  []string     `json:"support,omitempty" doc:"How sure the answer is, and what qualifies it"`
	Sections []apiSection `json:"sections"`
	Exports  []apiOffer   `json:"exports,omitempty" doc:"Tables too long to include, which can be downloaded"`
}

type apiSection struct {
	ID        string         `json:"id"`
	Title     string         `json:"title"`
	Note      string         `json:"note,omitempty"`
	Controls  []apiControl   `json:"controls,omitempty"`
	Chains    []report.Chain `json:"chains,omitempty" doc:"Paths through a graph, in words"`
	Tables    []apiTable     `json:"tables,omitempty"`
	Charts    []report.Chart `json:"charts,omitempty"`
	Pictures  []apiPicture   `json:"pictures,omitempty"`
	Keepsakes []apiOffer     `json:"keepsakes,omitempty" doc:"What can be kept in the library"`
}

type apiOffer struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

type apiControl struct {
	Key     string     `json:"key" doc:"The query parameter that sets it"`
	Label   string     `json:"label"`
	Value   string     `json:"value"`
	Options []apiOffer `json:"options,omitempty" doc:"Without any, it takes a number from 0 to 1"`
}

type apiTable struct {
	ID      string           `json:"id"`
	Title   string           `json:"title"`
	Columns []tabular.Column `json:"columns"`
	Rows    [][]tabular.Cell `json:"rows"`
}

type apiPicture struct {
	Title string `json:"title"`
	DOT   string `json:"dot" doc:"The picture in Graphviz's language"`
}

func apiReportOf(page report.Page) apiReport {
	return apiReport{page.Answer, page.Support, each(page.Sections, apiSectionOf), each(page.Exports, func(e report.Export) apiOffer { return apiOffer{e.ID, e.Title} })}
}

func apiSectionOf(section report.Section) apiSection {
	return apiSection{
		ID: section.ID, Title: section.Title, Note: section.Note, Chains: section.Chains, Charts: section.Charts,
		Controls: each(section.Controls, func(c report.Control) apiControl {
			return apiControl{c.Key, c.Label, c.Value, each(c.Options, func(o menu.Option) apiOffer { return apiOffer{o.Value, o.Label} })}
		}),
		Tables:    each(section.Tables, func(t report.Table) apiTable { return apiTable{t.ID, t.Title, t.Columns, t.Rows} }),
		Pictures:  each(section.Graphs, func(g report.Graph) apiPicture { return apiPicture{g.Title, g.DOT()} }),
		Keepsakes: each(section.Keepsakes, func(k report.Keepsake) apiOffer { return apiOffer{k.ID, k.Label} }),
	}
}

type calculation struct {
	Hypotheses string `query:"hypotheses" required:"true" example:"attack, normal"`
	Sources    string `query:"sources" required:"true" doc:"A line for each source" example:"Router: attack: 0.7, normal: 0.1"`
}

func apiCalculate(_ echo.Context, in *calculation) (apiReport, error) {
	page, err := calculator.Report(calculator.Input(*in))
	if err != nil {
		return apiReport{}, refusal.Wrap(err)
	}
	return apiReportOf(page), nil
}
