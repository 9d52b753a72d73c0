package redact

import "strings"

// program is a command that takes a password by a flag whose name does not say so.
type program struct {
	name     string // what the command's name starts with
	flags    []string
	attached bool // the value is in the flag's own word, or there is none
	pair     bool // the value is user:password
	wrapper  bool // later flags belong to the command that it runs
}

var programs = []program{
	{name: "curl", flags: []string{"-u", "-su", "-sSu", "-U", "--user", "--proxy-user"}, pair: true},
	{name: "mysql", flags: []string{"-p"}, attached: true},
	{name: "mariadb", flags: []string{"-p"}, attached: true},
	{name: "mongo", flags: []string{"-p"}},
	{name: "redis-cli", flags: []string{"-a"}},
	{name: "sqlcmd", flags: []string{"-P"}},
	{name: "sshpass", flags: []string{"-p"}, wrapper: true},
	{name: "login", flags: []string{"-p"}}, // docker login and its like
}

// commandLine follows the words of a command, to find such passwords.
type commandLine struct {
	program *program
	pending bool // the last word was the flag
}

// next takes a word, and reports whether a flag's value starts in it, and where.
func (c *commandLine) next(word string) (start int, ok bool) {
	if c.pending {
		c.pending = false
		return 0, !isFlag(word)
	}
	if !strings.HasPrefix(word, "-") {
		c.notice(word[strings.LastIndexAny(word, `/"'(`)+1:])
		return 0, false
	}
	if c.program == nil {
		return 0, false
	}
	for _, flag := range c.program.flags {
		if word == flag {
			c.pending = !c.program.attached
			break
		}
		if strings.HasPrefix(word, flag+"=") {
			return len(flag) + 1, true
		}
		if len(flag) == 2 && strings.HasPrefix(word, flag) {
			return len(flag), true
		}
	}
	return 0, false
}

// notice switches to the program that word names. An argument such as the host
// "mongo-1" or the user "mysql" does not displace a program that is under way.
func (c *commandLine) notice(word string) {
	if c.program != nil && !c.program.wrapper && c.program.name != "login" && !c.program.attached {
		return
	}
	for i := range programs {
		if p := &programs[i]; strings.HasPrefix(word, p.name) && nameChars.all(word) && !strings.Contains(word, ".") {
			c.program = p
		}
	}
}

// secretIn returns where the secret starts in the value that next announced.
func (c *commandLine) secretIn(value string) int {
	p, start := c.program, 0
	if p.wrapper {
		c.program = nil
	}
	if p.pair {
		user, password, ok := strings.Cut(value, ":")
		if !ok {
			return len(value)
		}
		if password != "" { // else the user is an API key
			start = len(user) + 1
		}
	}
	// In "docker run --name mongo -p 27017:27017" the value is a pair of ports.
	if isPlaceholder(value[start:]) || !p.pair && portChars.all(value) && strings.Contains(value, ":") {
		return len(value)
	}
	return start
}

var (
	portChars   = setOf(digitChars + ".:")
	commandEnds = wordList{"|", "||", "&&", ";"}
	wordGaps    = setOf(" \t\v\f\x00\x1b")
)

// command reads the rest of a command line from a program's name.
func (s *scan) command(at int) int {
	text, line := s.text, commandLine{}
	if !startsWord(text, at) {
		return at
	}
	for at < len(text) && !newlines[text[at]] {
		end := spaces.find(text, at)
		word := text[at:end]
		if commandEnds.has(word) {
			break
		}
		// An argv that a program printed has quotes and commas around its words.
		bare := strings.TrimLeft(word, `"'`)
		flagAt := end - len(bare)
		if word == `\` {
			end = newlines.skip(text, end)
		} else if start, ok := line.next(strings.TrimRight(bare, `"',`)); ok {
			v := valueAt(text, at)
			if start > 0 {
				v = valueAt(text, flagAt+start)
			}
			s.add(v.start+line.secretIn(text[v.start:v.end]), v.end)
			end = max(end, v.end)
		}
		at = wordGaps.skip(text, end)
	}
	return at
}
