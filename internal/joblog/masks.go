package joblog

import (
	"strings"

	"jobsd/internal/redact"
)

// resumeLines is how far back resume looks for each stream's last line.
const resumeLines = 32

// masks follows private key blocks through a log's two streams, from one append to the next.
type masks struct {
	masker         *redact.Masker
	stdout, stderr redact.Lines
}

// resume returns the masks for the lines that follow a log's. After a restart
// or a reload they are lost, and a stream whose last line was hidden whole is
// taken to be inside a key block: that hides at worst a few words too many.
func (m *masks) resume(masker *redact.Masker, log *Snapshot) (masks, error) {
	if m.masker == masker {
		return *m, nil
	}
	resumed := masks{masker: masker, stdout: *masker.Lines(), stderr: *masker.Lines()}
	last, err := log.Tail(resumeLines)
	hidden := make(map[string]bool)
	for _, line := range last {
		hidden[line.Stream] = strings.TrimSpace(line.Line) == redact.Mask
	}
	for stream, inKey := range hidden {
		if inKey {
			resumed.mask(Line{Stream: stream, Line: "-----BEGIN PRIVATE KEY-----"})
		}
	}
	return resumed, err
}

// mask returns a line's masked text. A reporter may have put several lines in one.
func (m *masks) mask(line Line) string {
	stream := &m.stdout
	if line.Stream == Stderr {
		stream = &m.stderr
	}
	if !strings.Contains(line.Line, "\n") {
		return stream.Mask(line.Line)
	}
	parts := strings.Split(line.Line, "\n")
	for i, part := range parts {
		parts[i] = stream.Mask(part)
	}
	return strings.Join(parts, "\n")
}
