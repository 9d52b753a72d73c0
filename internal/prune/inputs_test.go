package prune

import (
	"testing"
	"time"

	"jobsd/internal/job"
)

func TestAnInputIsSpentWhenUnusedAndOld(t *testing.T) {
	const uploaded job.Instant = 1000
	policy := Default()
	due := uploaded.Add(policy.UploadTTL)
	for _, c := range []struct {
		uses int
		at   Moment
		want bool
	}{
		{0, Moment{Now: due}, true},
		{0, Moment{Now: due - 1}, false},
		{1, Moment{Now: due}, false},
		{0, Moment{Now: due, HoldAge: true}, false},
	} {
		if got := policy.InputSpent(c.uses, uploaded, c.at); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAnUploadURLLastsAnHourAtMost(t *testing.T) {
	const issued job.Instant = 1000
	for ttl, life := range map[time.Duration]time.Duration{time.Minute: time.Minute, 24 * time.Hour: time.Hour} {
		expiry := (&Policy{UploadTTL: ttl}).UploadURLExpiry(issued)
		if UploadURLExpired(expiry, issued.Add(life)-1) || !UploadURLExpired(expiry, issued.Add(life)) {
			t.Errorf("with upload_ttl %s it lasts %s", ttl, time.Duration(expiry-issued))
		}
	}
}
