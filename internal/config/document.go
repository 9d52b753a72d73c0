package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// document returns the root of the file's only YAML document, with its aliases unexpanded.
func document(file string, raw []byte) (*yaml.Node, error) {
	if len(raw) > maxFileBytes {
		return nil, &Error{File: file, Problem: "the file is too large: at most " + formatSize(maxFileBytes) + " is allowed"}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return nil, unreadable(file, err)
	}
	root, decoder := &yaml.Node{Kind: yaml.MappingNode}, yaml.NewDecoder(bytes.NewReader(text))
	for seen := false; ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(file, string(text), err)
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
		case seen:
			return nil, &Error{File: file, Line: doc.Line, Problem: "a second YAML document starts here: only one is allowed"}
		default:
			root, seen = doc.Content[0], true
		}
	}
}

func syntaxError(file, text string, err error) error {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{File: file, Problem: "not valid YAML: " + err.Error()}
	}
	e := &Error{File: file, Line: cause.Mark.Line, Problem: "not valid YAML: " + cause.Message}
	if lines := strings.Split(text, "\n"); e.Line >= 1 && e.Line <= len(lines) {
		switch line := lines[e.Line-1]; {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			e.Problem = "the line is indented with a tab: YAML allows only spaces"
		case strings.HasPrefix(line, "```"):
			e.Problem = "the line is a Markdown code fence: remove it"
		case strings.Contains(line, "match: *"):
			e.Problem += `; put quotes around a match that starts with *, as in "*/db"`
		}
	}
	// Text copied from a web page has these, and the parser stumbles only later.
	if before, _, found := strings.Cut(text, "\u00a0"); found {
		e.Problem += fmt.Sprintf("; line %d has a no-break space (U+00A0): use a plain one", strings.Count(before, "\n")+1)
	}
	return e
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
