package server

import (
	"fmt"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"credence/internal/format/table"
)

// reliability is a number, or a percentage in a string as the form and the table take it.
type reliability float64

func (reliability) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeNumber}, {Type: huma.TypeString}}}
}

func (r *reliability) UnmarshalJSON(text []byte) error {
	share, ok := table.Share(strings.Trim(string(text), `"`))
	if !ok {
		return fmt.Errorf(`the reliability %.40s is neither a number such as 0.8 nor a percentage such as "80%%"`, text)
	}
	*r = reliability(share)
	return nil
}
