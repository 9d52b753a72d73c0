package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"jobsd/internal/prune"
)

const (
	maxProblems = 20
	// Aliases can make a small file stand for a huge one, so the work is bounded too.
	maxSteps      = 200_000
	maxMergeDepth = 32
)

// reader collects what is wrong with one file.
type reader struct {
	file     string
	problems []error
	steps    int
}

// entry is one value in the file, and where it is.
type entry struct {
	*reader
	key  string
	line int
	node *yaml.Node
}

// setter validates an entry and stores its value.
type setter func(entry)

// keys are the setters of a section, by name.
type keys map[string]setter

func (e entry) fail(format string, args ...any) {
	if len(e.problems) < maxProblems {
		e.problems = append(e.problems, &Error{File: e.file, Line: e.line, Key: e.key, Problem: fmt.Sprintf(format, args...)})
	}
}

// child returns the entry for value, which is written at place.
func (e entry) child(key string, place, value *yaml.Node) entry {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	return entry{reader: e.reader, key: strings.TrimPrefix(key, "."), line: place.Line, node: value}
}

// step counts a unit of work, and reports whether to go on.
func (e entry) step() bool {
	if e.steps++; e.steps == maxSteps {
		e.fail("the file stands for too many values: at most %d are allowed, with aliases expanded", maxSteps)
	}
	return e.steps < maxSteps && len(e.problems) < maxProblems
}

// each visits the members of a mapping, then those that it merges in and does not override.
func (e entry) each(allowed string, visit func(name string, member entry)) {
	seen := make(map[string]bool)
	var walk func(from entry, depth int)
	walk = func(from entry, depth int) {
		switch {
		case !from.step() || isNull(from.node):
		case depth > maxMergeDepth:
			from.fail("merges nest too deeply, or include themselves: at most %d levels are allowed", maxMergeDepth)
		case from.node.Kind != yaml.MappingNode:
			from.fail("%s is not a section of keys; allowed: %s", describe(from.node), allowed)
		default:
			merged := from.members(func(name string, member entry) {
				if !seen[name] {
					seen[name] = true
					visit(name, member)
				}
			})
			for _, source := range merged {
				walk(from.child(e.key, source, source), depth+1)
			}
		}
	}
	walk(e, 0)
}

// members visits a mapping's own members, and returns the nodes that it merges in.
func (e entry) members(visit func(name string, member entry)) (merged []*yaml.Node) {
	lines := make(map[string]int)
	for pair := range slices.Chunk(e.node.Content, 2) {
		name := pair[0].Value
		member := e.child(e.key+"."+printable(name), pair[0], pair[1])
		first, repeated := lines[name]
		lines[name] = member.line
		switch {
		case !e.step():
			return nil
		case repeated:
			member.fail("duplicate key: it is already set on line %d", first)
		case name != "<<":
			visit(name, member)
		case member.node.Kind == yaml.SequenceNode:
			merged = member.node.Content
		default:
			merged = pair[1:]
		}
	}
	return merged
}

func section(known keys) setter {
	names := slices.Sorted(maps.Keys(known))
	return func(e entry) {
		e.each(strings.Join(names, ", "), func(name string, member entry) {
			if set, ok := known[name]; ok {
				set(member)
			} else {
				member.unknown(name, names)
			}
		})
	}
}

func (e entry) unknown(name string, allowed []string) {
	hint := ""
	if _, ok := retentionLimits(new(prune.Policy))[name]; ok {
		hint = " (it belongs under retention)"
	} else if near := nearest(name, allowed); near != "" {
		hint = " (did you mean " + near + "?)"
	}
	e.fail("unknown key%s; allowed: %s", hint, strings.Join(allowed, ", "))
}

func list(most int, item setter) setter {
	return func(e entry) {
		switch {
		case isNull(e.node):
		case e.node.Kind != yaml.SequenceNode:
			e.fail("%s is not a list: write [a, b], or start each item with \"- \"", describe(e.node))
		case len(e.node.Content) > most:
			e.fail("has %d items: at most %d are allowed", len(e.node.Content), most)
		default:
			for i, node := range e.node.Content {
				if e.step() {
					item(e.child(fmt.Sprintf("%s[%d]", e.key, i), node, node))
				}
			}
		}
	}
}

// checked runs set, then check if set found nothing wrong.
func checked(set, check setter) setter {
	return func(e entry) {
		before := len(e.problems)
		if set(e); len(e.problems) == before {
			check(e)
		}
	}
}

// scalar returns the setter of a single value. When read refuses the text, the
// problem says what is allowed.
func scalar[T any](target *T, allowed string, read func(text string) (T, bool)) setter {
	return func(e entry) {
		if e.node.Kind == yaml.ScalarNode && !isNull(e.node) && e.node.Value != "" {
			if value, ok := read(e.node.Value); ok {
				*target = value
				return
			}
		}
		e.fail("%s is not allowed: use %s", describe(e.node), allowed)
	}
}
