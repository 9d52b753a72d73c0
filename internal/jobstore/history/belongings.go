package history

import (
	"iter"

	"jobsd/internal/job"
)

// Input is an uploaded input file.
type Input struct {
	// ID is the SHA-256 of the content, in hex.
	ID   string `json:"id"`
	Size int64  `json:"size"`
	// Name is the file's name at its last upload, if it had one.
	Name       string      `json:"name,omitzero"`
	UploadedAt job.Instant `json:"uploaded_at"`
	// Marked says that the sweep is deleting it, so no job may attach it.
	Marked bool `json:"marked,omitzero"`
	// Uses counts the retained jobs that link to it.
	Uses int `json:"-"`
}

// Input returns an input file's entry.
func (s *State) Input(id string) (Input, bool) { return s.inputs.Get(id) }

// Inputs yields the input files in id order, from an id on.
func (s *State) Inputs(from string) iter.Seq[Input] { return values(s.inputs, from) }

// InputCount is the number of input files.
func (s *State) InputCount() int { return s.inputs.Len() }

func (s *State) putInput(input Input) {
	old, _ := s.inputs.Get(input.ID)
	input.Uses = old.Uses
	s.inputs.Set(input.ID, input)
	s.InputBytes += input.Size - old.Size
}

func (s *State) dropInput(id string) {
	old, _ := s.inputs.Delete(id)
	s.InputBytes -= old.Size
}

// UploadURL is the permission to upload one file without a token.
type UploadURL struct {
	// Hash is the SHA-256 of the URL's secret, in hex.
	Hash      string      `json:"hash"`
	ExpiresAt job.Instant `json:"expires_at"`
}

// UploadURL returns an unused upload URL.
func (s *State) UploadURL(hash string) (UploadURL, bool) { return s.uploadURLs.Get(hash) }

// UploadURLs yields the unused upload URLs.
func (s *State) UploadURLs() iter.Seq[UploadURL] { return values(s.uploadURLs, "") }

// UploadURLCount is their number.
func (s *State) UploadURLCount() int { return s.uploadURLs.Len() }

// Deletion is a removed job's log, still to be deleted here and in the archive.
// It is stored in the commit that removes the job.
type Deletion struct {
	ID  job.ID  `json:"id"`
	Log job.Log `json:"log"`
}

// Deletions yields the logs still to be deleted in id order, from an id on.
func (s *State) Deletions(from job.ID) iter.Seq[Deletion] { return values(s.deletions, from) }

// DeletionCount is their number.
func (s *State) DeletionCount() int { return s.deletions.Len() }
