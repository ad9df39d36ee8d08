package netfile

import (
	jsonv1 "encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"credence/internal/bayes"
	"credence/internal/format/textfile"
)

func readJSON(d document) (*bayes.Model, error) {
	// The version comes first, as a newer file's fields would be unknown.
	var outline struct {
		Format int        `json:"format"`
		Nodes  []struct{} `json:"nodes"`
	}
	switch err := json.UnmarshalRead(d.reader(), &outline); {
	case err != nil:
		return nil, d.jsonError(err)
	case outline.Format > bayes.NewestModelFormat:
		return nil, d.errorf(0, "the graph has format %d, and this version of Credence reads up to %d; upgrade it", outline.Format, bayes.NewestModelFormat)
	case outline.Format < 1:
		return nil, d.errorf(0, `this JSON is not a graph: it lacks "format": %d`, bayes.ModelFormat)
	case len(outline.Nodes) > bayes.MaxModelNodes:
		return nil, d.errorf(0, "%w", errTooManyNodes)
	}
	model := new(bayes.Model)
	if err := json.UnmarshalRead(d.reader(), model, json.RejectUnknownMembers(true)); err != nil {
		return nil, d.jsonError(err)
	}
	return model, d.requireProbabilities()
}

// requireProbabilities refuses an exploit without one, which would pass for 0.
func (d document) requireProbabilities() error {
	var given struct {
		Nodes []struct {
			Name     string `json:"name"`
			Exploits []struct {
				Probability *float64 `json:"probability"`
			} `json:"exploits"`
		} `json:"nodes"`
	}
	if err := json.UnmarshalRead(d.reader(), &given); err != nil {
		return d.jsonError(err)
	}
	for _, node := range given.Nodes {
		for i, exploit := range node.Exploits {
			if exploit.Probability == nil {
				return d.errorf(0, `node %.80q: exploit %d lacks its "probability"`, node.Name, i+1)
			}
		}
	}
	return nil
}

func (d document) jsonError(err error) error {
	if fault, ok := errors.AsType[*json.SemanticError](err); ok {
		line := d.lineAt(int(fault.ByteOffset))
		if errors.Is(err, json.ErrUnknownName) {
			return d.errorf(line, "a graph has no field %.80q", fault.JSONPointer.LastToken())
		}
		return d.errorf(line, "%.80s has the wrong type of value", fault.JSONPointer)
	}
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return d.errorf(d.lineAt(int(fault.ByteOffset)), "this is not valid JSON: %w", textfile.JSONCause(fault.Err))
	}
	return d.errorf(0, "%w", err)
}

// WriteJSON writes the model in the product's format, which loses nothing.
func WriteJSON(w io.Writer, model *bayes.Model) error {
	encoder := jsonv1.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(model.Versioned())
}
