package redact

import "strings"

// maxNamePart is how far a name may reach to either side of its telling word.
const maxNamePart = 48

// joint is what ties a name to its value.
type joint uint8

const (
	noJoint     joint = iota
	equalsJoint       // name=value, "name": value, name => value
	colonJoint        // name: value, which is also how errors are chained
	flagJoint         // --name value, "--name", "value"
	spaceJoint        // name value, which is mostly prose
	tagJoint          // <name>value</name>
)

// assignment is a name that speaks of a secret, and what follows it.
type assignment struct {
	name  span
	kind  kind
	joint joint
	value value
}

// named handles a telling word that lies from at up to after.
func (s *scan) named(at, after int) int {
	text := s.text
	a := assignment{name: span{end: nameChars.skip(text[:min(len(text), after+maxNamePart)], after)}}
	if !jointStarts.at(text, a.name.end) {
		return a.name.end
	}
	a.name.start = nameChars.back(text, at, at-maxNamePart)
	name := text[a.name.start:a.name.end]
	if a.kind = kindOf(name); a.kind == plainKind || strings.HasSuffix(trimEnd(name, digits), ".") {
		return a.name.end
	}
	var next int
	if a.joint, next = jointAfter(text, a.name); a.joint == noJoint {
		return a.name.end
	}
	if !a.mayHide(text, next) {
		return a.name.end
	}
	if a.value = valueAt(text, next); a.joint == tagJoint {
		a.value = value{span: span{next, tagEnds.find(text, next)}, quoted: true}
	}
	if !a.isSecret(text) {
		// A value that is no secret may hold one, as in auth="token=x". Only a short
		// one is read again, which keeps the scan linear.
		return max(a.name.end, a.value.end-maxReread)
	}
	secret := a.extent(text)
	s.add(secret.start, secret.end)
	return max(secret.end, a.value.end)
}

const maxReread = 256

var (
	jointStarts = setOf("=: \t\"'\\]>%\x1b")
	nameClosers = setOf("\"'\\]")
	tagEnds     = setOf("<\r\n")
)

// jointAfter reads what follows a name, and returns where the value starts.
func jointAfter(text string, name span) (joint, int) {
	closed := nameClosers.skip(text, skipColour(text, name.end))
	i := blanks.skip(text, closed)
	before, rest := byteAt(text, name.start-1), text[i:]
	quoted, spaced := nameClosers.at(text, name.end), i > closed
	switch {
	case strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, ":="):
		return equalsJoint, blanks.skip(text, i+2)
	case strings.HasPrefix(rest, "== "), strings.HasPrefix(rest, "::"):
		return noJoint, 0
	case hasPrefixFold(rest, "%3d"):
		return equalsJoint, i + 3
	case strings.HasPrefix(rest, "=") && !spaced: // in "PGPASSWORD= psql" the value is empty
		return equalsJoint, skipColour(text, i+1)
	case strings.HasPrefix(rest, "="):
		return equalsJoint, blanks.skip(text, i+1)
	case strings.HasPrefix(rest, ":"):
		next := blanks.skip(text, skipColour(text, blanks.skip(text, i+1)))
		if before == '/' || before == ':' && next == i+1 { // /etc/passwd: …, arn:…:secret:name
			return noJoint, 0
		}
		if quoted && quotes[before] {
			return equalsJoint, next
		}
		return colonJoint, next
	case before == '<' && strings.HasPrefix(rest, ">"):
		return tagJoint, i + 1
	case flagKind(text[name.start:name.end]) == plainKind:
		if spaced && !quoted && before != '/' && text[name.start] != '-' {
			return spaceJoint, i
		}
	case quoted && strings.HasPrefix(rest, ","):
		return flagJoint, blanks.skip(text, i+1)
	case spaced:
		return flagJoint, i
	}
	return noJoint, 0
}

// mayHide rules out what it can without reading the value, which starts at next.
func (a *assignment) mayHide(text string, next int) bool {
	switch a.kind {
	case keyKind, signatureKind:
		before := byteAt(text, a.name.start-1)
		return a.joint == equalsJoint && (before == '?' || before == '&' || before == ';' || before == '\\')
	case passKind: // "PASS: TestName"
		return a.joint != spaceJoint && (a.joint != colonJoint || text[a.name.start:a.name.end] != "PASS")
	case randomKind, authorizationKind, cookieKind:
		return a.joint != spaceJoint
	default:
		return a.joint != tagJoint || !blanks.at(text, next)
	}
}

// prose is what messages say after "password:" or "--token".
var prose = wordList(strings.Fields(`a an the is was are has must not and or to for with can cannot could flag option argument
	requires required missing invalid expired empty unset unknown unexpected unauthorized forbidden denied failed error
	eof context permission connection timeout open read rpc bad incorrect unable authentication inappropriate`))

func (a *assignment) isSecret(text string) bool {
	word := text[a.value.start:a.value.end]
	switch {
	case a.kind == authorizationKind && schemes.has(word):
		return true
	case isBlockScalar(text, a.value):
		return a.kind >= tokenKind
	case isPlaceholder(word), a.kind == tokenKind && isCount(word):
		return false
	case a.kind == keyKind:
		return looksRandom(word, 16)
	case a.kind == signatureKind:
		return true
	case a.kind == cookieKind && !a.value.quoted && a.joint == colonJoint:
		return !lowers.all(word) || !blanks.at(text, a.value.end) // else a sentence follows
	case a.joint == spaceJoint:
		return a.isSecretInProse(text, word)
	case a.value.quoted, a.joint == equalsJoint:
		return a.kind.hides(word)
	case prose.has(strings.TrimRight(word, ".:")), a.joint == flagJoint && isFlag(word):
		return false
	case a.joint == colonJoint && a.kind != passwordKind && a.isChainedError(text, word):
		return false
	default:
		return a.kind.hides(word)
	}
}

// isSecretInProse accepts "PASSWORD 'x'" in SQL, "password hunter2" in .netrc and a long key.
func (a *assignment) isSecretInProse(text, word string) bool {
	if a.kind == passwordKind {
		return a.value.quoted || len(word) >= 6 && digits.some(word) && letters.some(word) && !strings.ContainsAny(word, "=/(")
	}
	return base64Std.all(word) && looksRandom(word, 20) && digits.some(word) && !strings.Contains(strings.TrimRight(word, "="), "=") &&
		byteAt(text, a.value.end) != ':'
}

// isChainedError recognises "refresh token: dial tcp …": a word of a sentence, then more words.
func (a *assignment) isChainedError(text, word string) bool {
	inSentence := letters.all(text[a.name.start:a.name.end]) && byteAt(text, a.name.start-1) == ' ' && letters.at(text, a.name.start-2)
	goesOn := strings.HasSuffix(word, ":") || byteAt(text, a.value.end) == ' '
	return inSentence && goesOn && len(word) < 16 && letters.at(word, 0) && lowers.all(strings.TrimSuffix(word[1:], ":"))
}

var indents = setOf(" \t-")

// extent returns the secret, which may be more or less than the value's first word.
func (a *assignment) extent(text string) span {
	switch {
	case a.kind == authorizationKind:
		return credentials(text, a.value)
	case a.value.quoted:
		return a.value.span
	case isBlockScalar(text, a.value):
		return blockScalar(text, a.value.end)
	case a.kind == cookieKind && a.joint == colonJoint:
		return span{a.value.start, headerEnd(text, a.value.start)}
	case a.kind == passwordKind && a.joint == colonJoint:
		if start := indents.back(text, a.name.start, 0); start == 0 || newlines[text[start-1]] {
			return span{a.value.start, phraseEnd(text, a.value.end)}
		}
	}
	return a.value.span
}
