package jobstore

import (
	"fmt"
	"slices"

	"jobsd/internal/job"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/prune"
)

// PutInput records an upload whose blob is on disk, which renews the age of a
// known file and takes back its mark. The same commit uses up the upload URL
// with urlHash, unless that is empty.
func (s *Store) PutInput(input history.Input, urlHash string) error {
	_, err := s.commit(func(d *draft) error {
		if old, known := d.Input(input.ID); known && input.Name == "" {
			input.Name = old.Name
		}
		input.UploadedAt = d.at.Now
		change := history.Change{PutInput: &input}
		if urlHash != "" {
			change.DropUploadURLs = []string{urlHash}
		}
		d.record(change)
		return nil
	})
	return err
}

// MarkSpentInputs begins a sweep: it drops expired upload URLs, and returns up to
// prune.SweepBatch marked files, whose blobs are to be deleted. No job can attach them any more.
func (s *Store) MarkSpentInputs() (marked []string, err error) {
	// The search runs on a view, where it holds up no report. Each find is judged again in the commit.
	v := s.View()
	at := prune.Moment{Now: job.InstantOf(s.Now()), HoldAge: v.AgeHeld}
	var retries, spent []string
	for input := range v.Inputs("") {
		if input.Marked {
			retries = append(retries, input.ID)
		} else if v.Policy.InputSpent(input.Uses, input.UploadedAt, at) {
			spent = append(spent, input.ID)
		}
	}
	found := slices.Concat(retries, spent)
	_, err = s.commit(func(d *draft) error {
		for _, id := range found[:min(len(found), prune.SweepBatch)] {
			input, known := d.Input(id)
			if known && !input.Marked && d.policy().InputSpent(input.Uses, input.UploadedAt, d.at) {
				input.Marked = true
				d.record(history.Change{PutInput: &input})
			}
			if input.Marked {
				marked = append(marked, id)
			}
		}
		d.dropExpiredURLs()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return marked, nil
}

// DropInputs ends a sweep: it removes the entries of marked files whose blobs are gone.
func (s *Store) DropInputs(ids []string) error {
	_, err := s.commit(func(d *draft) error {
		d.record(history.Change{DropInputs: ids})
		return nil
	})
	return err
}

// PutUploadURL records a new upload URL by the hash of its secret.
func (s *Store) PutUploadURL(hash string) (url history.UploadURL, err error) {
	_, err = s.commit(func(d *draft) error {
		if d.UploadURLCount() >= prune.MaxUploadURLs {
			if d.dropExpiredURLs(); d.UploadURLCount() >= prune.MaxUploadURLs {
				problem := fmt.Sprintf("%d upload URLs are unused: wait until some expire", prune.MaxUploadURLs)
				return &LimitError{Key: "upload_ttl", Problem: problem}
			}
		}
		url = history.UploadURL{Hash: hash, ExpiresAt: d.policy().UploadURLExpiry(d.at.Now)}
		d.record(history.Change{PutUploadURL: &url})
		return nil
	})
	return url, err
}

func (d *draft) dropExpiredURLs() {
	var expired []string
	for url := range d.UploadURLs() {
		if prune.UploadURLExpired(url.ExpiresAt, d.at.Now) {
			expired = append(expired, url.Hash)
		}
	}
	if expired != nil {
		d.record(history.Change{DropUploadURLs: expired})
	}
}
