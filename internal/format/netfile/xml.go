package netfile

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"credence/internal/bayes"
	"credence/internal/format/textfile"
)

type xmlVariable struct {
	Type     string   `xml:"TYPE,attr"`
	Name     string   `xml:"NAME"`
	Outcomes []string `xml:"OUTCOME"`
}

type xmlDefinition struct {
	For   string   `xml:"FOR"`
	Given []string `xml:"GIVEN"`
	Table string   `xml:"TABLE"`
}

// xmlNetwork is XMLBIF 0.3.
type xmlNetwork struct {
	Name        string          `xml:"NAME"`
	Variables   []xmlVariable   `xml:"VARIABLE"`
	Definitions []xmlDefinition `xml:"DEFINITION"`
}

func readXML(d document) (*bayes.Model, error) {
	var root struct {
		XMLName  xml.Name
		Network  xmlNetwork `xml:"NETWORK"`
		Vertices []vertex   `xml:"vertices>vertex"`
		Arcs     []arc      `xml:"arcs>arc"`
	}
	decoder := xml.NewDecoder(d.reader())
	decoder.CharsetReader = decodeCharset
	if err := xml.NewTokenDecoder(&shallowTokens{decoder: decoder}).Decode(&root); err != nil {
		line, _ := decoder.InputPos()
		if fault, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New(fault.Msg)
		}
		return nil, d.errorf(line, "the XML cannot be read: %.200s", err)
	}
	switch root.XMLName.Local {
	case "BIF":
		return root.Network.model(d)
	case "attack_graph":
		return mulvalModel(d, root.Vertices, root.Arcs)
	}
	return nil, d.errorf(0, "the XML starts with <%.40s>; expected XMLBIF's <BIF> or MulVAL's <attack_graph>", root.XMLName.Local)
}

// shallowTokens bounds nesting, which encoding/xml does not do within the
// elements that it skips.
type shallowTokens struct {
	decoder *xml.Decoder
	depth   int
}

func (s *shallowTokens) Token() (xml.Token, error) {
	token, err := s.decoder.Token()
	switch token.(type) {
	case xml.StartElement:
		if s.depth++; s.depth > textfile.MaxNesting {
			return nil, textfile.ErrTooDeep
		}
	case xml.EndElement:
		s.depth--
	}
	return token, err
}

func decodeCharset(label string, text io.Reader) (io.Reader, error) {
	// Loading has converted UTF-16 already.
	if strings.EqualFold(label, "UTF-16") {
		return text, nil
	}
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	return encoding.NewDecoder().Reader(text), nil
}

func trimmed(words []string) []string {
	for i := range words {
		words[i] = strings.TrimSpace(words[i])
	}
	return words
}

func (x xmlNetwork) model(d document) (*bayes.Model, error) {
	n := newNetwork()
	for _, variable := range x.Variables {
		if strings.EqualFold(variable.Type, "decision") || strings.EqualFold(variable.Type, "utility") {
			return nil, d.errorf(0, "%.80q is a %s variable; influence diagrams are not read", variable.Name, variable.Type)
		}
		if err := n.declare(strings.TrimSpace(variable.Name), trimmed(variable.Outcomes)); err != nil {
			return nil, d.errorf(0, "%w", err)
		}
	}
	for _, definition := range x.Definitions {
		node, err := n.define(strings.TrimSpace(definition.For), trimmed(definition.Given))
		if err == nil {
			err = parseNumbers(node.Name, node.Probabilities, strings.Fields(definition.Table))
		}
		if err != nil {
			return nil, d.errorf(0, "%w", err)
		}
	}
	return n.model(d)
}
