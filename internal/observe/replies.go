package observe

import "time"

// Batch is the reply to many creates, in their order.
type Batch struct {
	Jobs []Receipt `json:"jobs"`
}

// Imported is the reply to an import.
type Imported struct {
	Imported int `json:"imported"`
	// Skipped counts the jobs whose keys were already known.
	Skipped int `json:"skipped"`
	// Pruned counts the imported jobs that the policy removed at once.
	Pruned int `json:"pruned"`
}

// Forgotten is the reply to a forget.
type Forgotten struct {
	Forgotten int `json:"forgotten"`
	// SetAside names the unmasked originals, relative to the directory, which may still hold the jobs.
	SetAside []string `json:"set_aside"`
}

// SignInLink signs one browser in.
type SignInLink struct {
	URL string `json:"url"`
	// Path is the link without its base, for those who reach the daemon another way.
	Path      string    `json:"path"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Health is the reply of a healthy daemon.
type Health struct {
	Status string `json:"status"`
}
