package web

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"jobsd/internal/observe"
)

// field is one input of a form that is sent in the URL.
type field struct{ name, label, placeholder string }

// filter is a list's form, and what is wrong with the values that the URL gives it.
type filter struct {
	*visit
	fields []field
	// tabParam is the parameter that the tabs set, which the form passes on.
	tabParam string
	problems observe.QueryError
}

func (v *visit) filter(fields []field, tabParam string, err error) filter {
	problems, _ := errors.AsType[observe.QueryError](err)
	return filter{v, fields, tabParam, problems}
}

func (f filter) status() int {
	if f.problems != nil {
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// values returns what each of a field's inputs holds: a parameter that is given twice gets two.
func (f filter) values(name string) []string {
	values := slices.DeleteFunc(slices.Clone(f.query[name]), func(value string) bool { return value == "" })
	if len(values) == 0 {
		return []string{""}
	}
	return values[:min(len(values), observe.MaxValues)]
}

// narrowed reports whether any field has a value.
func (f filter) narrowed() bool {
	return slices.ContainsFunc(f.fields, func(field field) bool { return f.values(field.name)[0] != "" })
}

// otherProblems are those that have no field to stand beside.
func (f filter) otherProblems() (others []string) {
	for _, problem := range f.problems {
		if !slices.ContainsFunc(f.fields, func(field field) bool { return field.name == problem.Field }) {
			others = append(others, problem.Error())
		}
	}
	return others
}

// passedOn returns the parameters that the form keeps without showing them.
func (f filter) passedOn() (kept []pair) {
	for _, name := range []string{f.tabParam, "limit"} {
		if f.query.Get(name) != "" && f.problems.For(name) == "" {
			kept = append(kept, pair{name, strings.Join(f.query[name], ",")})
		}
	}
	return kept
}

// tab is one state of a list's entries. The one without a name is all of them.
type tab struct {
	name    string
	count   int
	current bool
}

// tabsOf returns "All" and a tab for each state.
func tabsOf[S comparable](states []S, name func(S) string, count func(S) int, chosen []S) []tab {
	tabs := []tab{{current: len(chosen) == 0}}
	for _, state := range states {
		tabs = append(tabs, tab{name(state), count(state), slices.Contains(chosen, state)})
		tabs[0].count += count(state)
	}
	return tabs
}

// counted reports whether the tabs' counts hold for the list: those of streams and workers know nothing of a search.
func (f filter) counted() bool { return f.tabParam == "status" || !f.narrowed() }

// nameTabs is tabsOf for streams and workers.
func nameTabs[S ~string](states []S, counts map[S]int, chosen []string) []tab {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = string(state)
	}
	return tabsOf(names, func(name string) string { return name }, func(name string) int { return counts[S(name)] }, chosen)
}
