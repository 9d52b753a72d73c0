package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// form is a way in which a secret shows up.
type form uint8

const (
	namedForm   form = iota // a telling name, then the value
	bearerForm              // "Bearer", then the token
	sqlForm                 // "IDENTIFIED BY", then the password
	urlForm                 // user:password@ after a scheme
	dsnForm                 // user:password before @tcp(
	oracleForm              // user/password@ after :thin:
	commandForm             // a program whose short flag takes a password
	shapeForm               // a vendor's token
)

// anchor is lower-case text of at least three bytes that every secret of some
// form has in or beside it.
type anchor struct {
	text  string
	form  form
	shape *shape
}

// The index finds anchors by their first three bytes, five bits of each, which
// also folds case. Clean text so costs one table look-up a byte.
const trigrams = 1 << 15

var bucketOf, buckets = indexAnchors()

func roll(trigram uint, c byte) uint { return (trigram<<5 | uint(c&31)) % trigrams }

func indexAnchors() (*[trigrams]uint8, [][]anchor) {
	anchors := []anchor{
		{text: "bearer ", form: bearerForm}, {text: "identified by ", form: sqlForm},
		{text: "://", form: urlForm}, {text: `:\/\/`, form: urlForm},
		{text: "@tcp(", form: dsnForm}, {text: "@unix(", form: dsnForm}, {text: ":thin:", form: oracleForm},
	}
	for _, word := range secretWords {
		anchors = append(anchors, anchor{text: word.text, form: namedForm})
	}
	for _, p := range programs {
		anchors = append(anchors, anchor{text: p.name, form: commandForm})
	}
	for i := range shapes {
		anchors = append(anchors, anchor{text: strings.ToLower(shapes[i].prefix), form: shapeForm, shape: &shapes[i]})
	}
	index, lists := new([trigrams]uint8), [][]anchor{nil}
	for _, a := range anchors {
		bucket := &index[roll(roll(roll(0, a.text[0]), a.text[1]), a.text[2])]
		if *bucket == 0 {
			*bucket = uint8(len(lists))
			lists = append(lists, nil)
		}
		lists[*bucket] = append(lists[*bucket], a)
	}
	return index, lists
}

// span is the bytes from start up to end.
type span struct{ start, end int }

// scan collects the places of the secrets in one text.
type scan struct {
	text    string
	secrets []span
	// read is how far each form has read. No form starts again before that
	// point, which keeps the scan linear and lets forms overlap.
	read [shapeForm + 1]int
}

func (s *scan) add(start, end int) {
	if start < end && s.text[start:end] != Mask {
		s.secrets = append(s.secrets, span{start, end})
	}
}

func (s *scan) builtIn() {
	for at := 0; ; at++ {
		var bucket uint8
		if at, bucket = nextTrigram(s.text, at); bucket == 0 {
			return
		}
		for i := range buckets[bucket] {
			if a := &buckets[bucket][i]; at >= s.read[a.form] && hasPrefixFold(s.text[at:], a.text) {
				s.read[a.form] = s.follow(a, at)
			}
		}
	}
}

// nextTrigram finds the first place from at on where an anchor may start.
func nextTrigram(text string, at int) (int, uint8) {
	if len(text)-at < 3 {
		return 0, 0
	}
	index, trigram := bucketOf, roll(roll(0, text[at]), text[at+1])
	for i, c := range []byte(text[at+2:]) {
		if trigram = roll(trigram, c); index[trigram] != 0 {
			return at + i, index[trigram]
		}
	}
	return 0, 0
}

// follow records the secrets that go with an anchor, and returns how far it read.
func (s *scan) follow(a *anchor, at int) int {
	after := at + len(a.text)
	switch a.form {
	case namedForm:
		return s.named(at, after)
	case bearerForm:
		return s.bearer(after)
	case sqlForm:
		return s.sqlPassword(after)
	case urlForm:
		return s.userInfo(after)
	case dsnForm:
		return s.dsn(at)
	case oracleForm:
		return s.oracle(after)
	case commandForm:
		return s.command(at)
	default:
		return s.token(a.shape, at)
	}
}

func (s *scan) pattern(pattern *regexp.Regexp) {
	at := 0
	for line := range strings.Lines(s.text) {
		for _, match := range pattern.FindAllStringIndex(strings.TrimRight(line, "\r\n"), -1) {
			if start, end := at+match[0], at+match[1]; start < end {
				// A pattern such as [A-Z]{8} also matches inside an earlier mask.
				s.add(s.maskAround(start).start, s.maskAround(end).end)
			}
		}
		at += len(line)
	}
}

// maskAround returns the mask that at would split, or else the empty span there.
func (s *scan) maskAround(at int) span {
	from := max(0, at-len(Mask)+1)
	if i := strings.Index(s.text[from:min(len(s.text), at+len(Mask)-1)], Mask); i >= 0 {
		return span{from + i, from + i + len(Mask)}
	}
	return span{at, at}
}

// masked returns the text with one mask for each run of secrets.
func (s *scan) masked() string {
	if len(s.secrets) == 0 {
		return s.text
	}
	slices.SortFunc(s.secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	out.Grow(len(s.text) + len(Mask))
	done := 0
	for i, secret := range s.secrets {
		if i == 0 || secret.start > done {
			out.WriteString(s.text[done:secret.start])
			out.WriteString(Mask)
		}
		done = max(done, secret.end)
	}
	out.WriteString(s.text[done:])
	return out.String()
}
