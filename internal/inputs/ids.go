package inputs

import "slices"

// IDs returns those of the blobs: List without the uploads that are unfinished.
func (b Blobs) IDs() ([]string, error) {
	names, err := b.List()
	return slices.DeleteFunc(names, temporaryName.MatchString), err
}
