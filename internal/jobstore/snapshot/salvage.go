package snapshot

import (
	"bytes"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"jobsd/internal/job"
)

// Scrap is a part of a jobs.json that holds no whole job.
type Scrap struct {
	TextError
	Text []byte
}

// Salvage returns every whole job of a jobs.json in any state, in the file's
// order, and what is left over. The jobs' ids may be missing, or clash.
func Salvage(content []byte, parse func([]byte) (job.Job, error)) (jobs []job.Job, scraps []Scrap) {
	text := textOf(content)
	layout := layoutOf(text)
	// Everything before end is accounted for, and problem is what is wrong with the object that follows.
	end, line, problem := 0, 1, ""
	skipTo := func(start, newEnd int) {
		if left := bytes.TrimLeft(text[end:start], punctuation); len(left) > 0 {
			offset := start - len(left)
			where := TextError{Offset: int64(offset), Line: line + bytes.Count(text[end:offset], []byte("\n")), Problem: problem}
			if problem == "" {
				where.Problem = "not valid JSON"
			}
			scraps = append(scraps, Scrap{where, bytes.TrimRight(left, punctuation)})
		}
		end, line, problem = newEnd, line+bytes.Count(text[end:newEnd], []byte("\n")), ""
	}
	for at := nextObject(text, 0); at >= 0; {
		value, from := valueAt(text, at), at+1
		follows := len(bytes.TrimLeft(text[end:at], punctuation)) == 0
		if value != nil && (follows || layout.isElement(text, at, at+len(value))) {
			// Amid damage, an object without an id is more likely a part of a job than a job.
			if j, err := parse(value); err == nil && (follows || j.ID != 0) {
				jobs = append(jobs, j)
				skipTo(at, at+len(value))
				from = end
			} else if follows {
				problem = err.Error()
			}
		}
		at = nextObject(text, from)
	}
	skipTo(len(text), len(text))
	return jobs, scraps
}

// punctuation is what stands between the jobs of an array.
const punctuation = "[], \t\r\n"

func nextObject(text []byte, from int) int {
	skip := bytes.IndexByte(text[from:], '{')
	if skip < 0 {
		return -1
	}
	return from + skip
}

// valueAt returns the JSON value that starts at an offset, or nil.
func valueAt(text []byte, at int) jsontext.Value {
	value, err := jsontext.NewDecoder(bytes.NewBuffer(text[at:]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)).ReadValue()
	if err != nil {
		return nil
	}
	return value
}

// layout is how a file sets out its jobs. Where damage hides the nesting, that
// tells a job from an object in its events that looks like one.
type layout struct {
	// opening is the newline and the indentation before a job. It is nil when jobs share a line.
	opening []byte
}

var objectLine = regexp.MustCompile(`\n[ \t]*\{`)

func layoutOf(text []byte) (l layout) {
	for _, match := range objectLine.FindAll(text, -1) {
		if opening := match[:len(match)-1]; l.opening == nil || len(opening) < len(l.opening) {
			l.opening = opening
		}
	}
	return l
}

// isElement reports whether text[start:end] stands where a job does. Damage on one side of it does not matter.
func (l layout) isElement(text []byte, start, end int) bool {
	before := text[:start]
	if l.opening == nil {
		return !bytes.HasSuffix(bytes.TrimSpace(before), []byte(":"))
	}
	after := bytes.TrimLeft(text[end:], ",\r")
	next, lineEnds := bytes.CutPrefix(after, l.opening)
	return bytes.HasSuffix(before, l.opening) || lineEnds && bytes.HasPrefix(next, []byte("{")) || bytes.HasPrefix(after, []byte("\n]"))
}

// EndsArray reports whether content ends as a whole jobs.json does.
func EndsArray(content []byte) bool {
	return bytes.HasSuffix(bytes.TrimSpace(textOf(content)), []byte("]"))
}

// textOf is Text for a file that may be damaged in any way.
func textOf(content []byte) []byte {
	if text, err := Text(content); err == nil {
		return text
	}
	return content
}
