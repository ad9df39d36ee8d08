package server

import (
	"github.com/danielgtaylor/huma/v2"
	"slices"

	"credence/internal/lists"
	"credence/internal/menu"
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
	exports := lists.Map(page.Exports, func(e report.Export) apiOffer { return apiOffer{e.ID, e.Title} })
	return apiReport{page.Answer, append(slices.Clip(page.Support), page.Warnings...), lists.Map(page.Sections, apiSectionOf), exports}
}

func apiSectionOf(section report.Section) apiSection {
	return apiSection{
		ID: section.ID, Title: section.Title, Note: section.Note, Chains: section.Chains, Charts: section.Charts,
		Controls: lists.Map(section.Controls, func(c report.Control) apiControl {
			return apiControl{c.Key, c.Label, c.Value, lists.Map(c.Options, func(o menu.Option) apiOffer { return apiOffer{o.Value, o.Label} })}
		}),
		Tables:    lists.Map(section.Tables, func(t report.Table) apiTable { return apiTable{t.ID, t.Title, t.Columns, t.Rows} }),
		Pictures:  lists.Map(section.Graphs, func(g report.Graph) apiPicture { return apiPicture{g.Title, g.DOT()} }),
		Keepsakes: lists.Map(section.Keepsakes, func(k report.Keepsake) apiOffer { return apiOffer{k.ID, k.Label} }),
	}
}
