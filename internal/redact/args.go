package redact

import "strings"

// Args returns an argv as one masked command line, quoted for a shell.
func (m *Masker) Args(args []string) string {
	words := make([]string, len(args))
	var line argv
	for i, arg := range args {
		words[i] = quote(m.Text(line.mask(arg)))
	}
	// Joining can make new matches, and Text must find nothing more to do.
	return m.Text(strings.Join(words, " "))
}

// argv masks the secrets that are known by their place in a list of arguments,
// where a value's end is certain whatever it holds.
type argv struct {
	command commandLine
	last    string
}

func (a *argv) mask(arg string) string {
	last := a.last
	a.last = arg
	if start, ok := a.command.next(arg); ok {
		if start += a.command.secretIn(arg[start:]); start < len(arg) {
			return arg[:start] + Mask
		}
	}
	if flagKind(last).hides(arg) && !isFlag(arg) {
		return Mask
	}
	if scriptFlags.has(last) { // in sh -c 'TOKEN=x ./deploy' the value ends at the space
		return arg
	}
	if name, value, _ := strings.Cut(arg, "="); nameChars.all(name) && !isPlaceholder(value) {
		if k := kindOf(name); k.hides(value) && (k != tokenKind || !isCount(value)) {
			return name + "=" + Mask
		}
	}
	return arg
}

var (
	scriptFlags   = wordList{"-c", "-ec", "-lc", "-xc", "-euc"}
	unquoted      = setOf(alnumChars + "_-.,/:=@%+")
	marks         = strings.NewReplacer(Mask, "", ellipsis, "")
	doubleEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// quote writes word as a shell reads it. Masks need no quotes: they are read by people.
func quote(word string) string {
	switch {
	case word != "" && unquoted.all(marks.Replace(word)):
		return word
	case !strings.Contains(word, "'"):
		return "'" + word + "'"
	default:
		return `"` + doubleEscapes.Replace(word) + `"`
	}
}
