package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"jobsd/internal/redact"
)

var masker = redact.New(redact.Options{})

// describe names a value in a message. Messages are logged, and a refused URL may hold a password.
func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case node.Kind == yaml.MappingNode:
		return "a section"
	case node.Value == "":
		return "an empty value"
	default:
		return fmt.Sprintf("%.80q", masker.Text(node.Value))
	}
}

// printable makes a key short, and safe for a terminal.
func printable(name string) string {
	quoted := fmt.Sprintf("%+.60q", name)
	return quoted[1 : len(quoted)-1]
}

// nearest returns the name that typo most likely meant, or "".
func nearest(typo string, names []string) string {
	typo = strings.ToLower(printable(typo))
	best, least := "", 2+len(typo)/4
	for _, name := range names {
		if d := distance(typo, name); d < least {
			best, least = name, d
		}
	}
	return best
}

// distance counts the insertions, deletions and replacements that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
