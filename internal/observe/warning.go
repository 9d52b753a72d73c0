package observe

import (
	"fmt"

	"jobsd/internal/jobstore"
)

// Warning is something that an operator should act on.
type Warning struct {
	Code    WarningCode `json:"code"`
	Message string      `json:"message"`
}

// WarningCode is a warning's stable name.
type WarningCode string

// The warnings.
const (
	StoreUnavailable WarningCode = "store_unavailable"
	CapNearlyFull    WarningCode = "cap_nearly_full"
	Unprotected      WarningCode = "failures_unprotected"
	ClockJumped      WarningCode = "clock_jumped"
	LogProblem       WarningCode = "log_problem"
)

// WarningCodes lists them all.
var WarningCodes = []WarningCode{StoreUnavailable, CapNearlyFull, Unprotected, ClockJumped, LogProblem}

// Warnings lists what is wrong now, worst first.
func (s *Scene) Warnings() []Warning {
	warnings := []Warning{}
	warn := func(code WarningCode, message string) { warnings = append(warnings, Warning{code, message}) }
	if s.Fault == jobstore.ErrReadOnly {
		warn(StoreUnavailable, "No daemon is running, so nothing is being recorded or pruned. This is what the files hold.")
	} else if s.Fault != nil {
		warn(StoreUnavailable, s.Fault.Error()+". Reports are refused until that ends; the history so far is safe.")
	}
	for _, limit := range s.Crowded() {
		warn(CapNearlyFull, fmt.Sprintf("Pinned jobs, latest failures and jobs kept forever hold 80%% or more of %s. "+
			"When they fill it, the oldest of them are removed: raise %[1]s, or unpin jobs.", limit))
	}
	if s.Unprotected > 0 {
		warn(Unprotected, fmt.Sprintf("max_protected is %d, which leaves %s to expire by age: raise it to keep them.",
			s.Policy.MaxProtected, Count(s.Unprotected, "latest failure")))
	}
	if s.AgeHeld {
		warn(ClockJumped, "The clock jumped more than a day ahead. For an hour nothing is removed for its age: check that the time is right.")
	}
	if s.Logs.Problem != "" {
		warn(LogProblem, s.Logs.Problem)
	}
	return warnings
}
