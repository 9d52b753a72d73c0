package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"jobsd/internal/observe"
)

// printJSON prints a value, indented and with its keys in a stable order.
func printJSON[T any](w io.Writer, value T) error {
	text, err := json.Marshal(&value, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

// harmless is text for one line of a terminal, or one cell of a table.
func harmless(text string) string { return observe.SpellOut(text, "") }

// harmlessLines keeps line breaks and tabs.
func harmlessLines(text string) string { return observe.SpellOut(text, "\n\t") }

// shorten cuts text to a number of characters.
func shorten(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

// table prints rows of users' text in columns.
type table struct{ out *tabwriter.Writer }

func newTable(w io.Writer, header ...string) table {
	t := table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	if len(header) > 0 {
		t.row(header...)
	}
	return t
}

func (t table) row(cells ...string) {
	for i := range cells {
		if cells[i] = harmless(cells[i]); cells[i] == "" {
			cells[i] = "-"
		}
	}
	_, _ = fmt.Fprintln(t.out, strings.Join(cells, "\t")) // flush reports a failure to write
}

func (t table) flush() error { return t.out.Flush() }

// say prints one line of prose.
func say(w io.Writer, line string) { _, _ = fmt.Fprintln(w, harmless(line)) }

// localTime is a time in a table.
func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
