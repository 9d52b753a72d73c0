package job

import "strings"

// The marks cannot occur in UTF-8, so a search never matches across two fields.
const (
	fieldMark  = "\xff"
	labelsMark = "\xfe"
)

// words is what filters look through: a job's labels as given, then everything searchable in lower case.
type words string

func wordsOf(j *Job) words {
	text := make([]byte, 0, 512)
	for name, value := range j.Labels {
		text = append(text, fieldMark+name+"="+value+fieldMark...)
	}
	text, _ = j.ID.AppendText(append(text, labelsMark...))
	for _, field := range [...]string{j.Stream, j.Key, j.Type, j.Worker, j.Command, j.Error, j.ErrorClass} {
		if field != "" {
			text = append(append(text, fieldMark...), strings.ToLower(field)...)
		}
	}
	for name, value := range j.Labels {
		text = append(text, fieldMark+strings.ToLower(name+"="+value)...)
	}
	return words(text)
}

// split returns the record's labels, and the rest of its words.
func (r *Record) split() (labels, folded string) {
	w := r.words
	if r.active != nil {
		w = wordsOf(r.active)
	}
	labels, folded, _ = strings.Cut(string(w), labelsMark)
	return labels, folded
}

// HasLabel returns a test for the label "name=value", or for "name" with any value.
func HasLabel(label string) func(*Record) bool {
	needle := fieldMark + label + fieldMark
	if !strings.Contains(label, "=") {
		needle = fieldMark + label + "="
	}
	return func(r *Record) bool {
		labels, _ := r.split()
		return strings.Contains(labels, needle)
	}
}

// Mentions returns a test for text, in any letter case, in a job's id, stream,
// key, type, worker, command, error, error class or labels.
func Mentions(text string) func(*Record) bool {
	needle := strings.ToLower(text)
	return func(r *Record) bool {
		_, folded := r.split()
		return strings.Contains(folded, needle)
	}
}
