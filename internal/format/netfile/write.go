package netfile

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"credence/internal/bayes"
)

const networkName = "credence"

func joinNumbers(numbers []float64, separator string) string {
	words := make([]string, len(numbers))
	for i, number := range numbers {
		words[i] = strconv.FormatFloat(number, 'f', -1, 64)
	}
	return strings.Join(words, separator)
}

// WriteBIF writes the model as BIF. Gates become tables, those with many parents
// through helper nodes named "NODE_part", and names become identifiers.
func WriteBIF(w io.Writer, model *bayes.Model) error {
	n, err := exported(model, bifName, bifState)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "network %s {\n}\n", networkName)
	for _, node := range n.nodes {
		fmt.Fprintf(out, "variable %s {\n  type discrete [ %d ] { %s };\n}\n", node.Name, len(node.States), strings.Join(node.States, ", "))
	}
	for _, node := range n.nodes {
		if len(node.Parents) == 0 {
			fmt.Fprintf(out, "probability ( %s ) {\n  table %s;\n}\n", node.Name, joinNumbers(node.Probabilities, ", "))
			continue
		}
		// Labelled rows, as readers disagree on the order of a bare table.
		fmt.Fprintf(out, "probability ( %s | %s ) {\n", node.Name, strings.Join(node.Parents, ", "))
		parentStates, width := n.parentStates(&node), len(node.States)
		for row := range len(node.Probabilities) / width {
			fmt.Fprintf(out, "  (%s) %s;\n", rowLabel(parentStates, row), joinNumbers(node.Probabilities[row*width:][:width], ", "))
		}
		fmt.Fprintln(out, "}")
	}
	return out.Flush()
}

// WriteXMLBIF writes the model as XMLBIF 0.3, with gates as in WriteBIF.
func WriteXMLBIF(w io.Writer, model *bayes.Model) error {
	n, err := exported(model, xmlName, xmlName)
	if err != nil {
		return err
	}
	root := struct {
		XMLName xml.Name   `xml:"BIF"`
		Version string     `xml:"VERSION,attr"`
		Network xmlNetwork `xml:"NETWORK"`
	}{Version: "0.3", Network: xmlNetwork{Name: networkName}}
	for _, node := range n.nodes {
		root.Network.Variables = append(root.Network.Variables, xmlVariable{"nature", node.Name, node.States})
		root.Network.Definitions = append(root.Network.Definitions, xmlDefinition{node.Name, node.Parents, joinNumbers(node.Probabilities, " ")})
	}
	text, err := xml.MarshalIndent(root, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}
