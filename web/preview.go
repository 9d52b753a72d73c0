package web

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"jobsd/internal/config"
	"jobsd/internal/job"
	"jobsd/internal/observe"
	"jobsd/internal/prune"
)

const (
	ttlPrefix    = "ttl."
	shownDoomed  = 20
	previewTitle = "Preview another policy"
)

// setting is one key under retention that the preview can vary, with its value in a policy.
type setting struct {
	key, label string
	in         func(*prune.Policy) string
}

var (
	ttlSettings = func() (settings []setting) {
		for _, status := range job.FinishedStatuses {
			settings = append(settings, setting{
				ttlPrefix + status.String(), capital(status.String()), func(p *prune.Policy) string { return p.TTL[status].String() },
			})
		}
		return settings
	}()
	capSettings = []setting{
		{"max_jobs", "max_jobs", func(p *prune.Policy) string { return strconv.Itoa(p.MaxJobs) }},
		{"max_bytes", "max_bytes", func(p *prune.Policy) string { return prune.FormatSize(p.MaxBytes) }},
		{"max_protected", "max_protected", func(p *prune.Policy) string { return strconv.Itoa(p.MaxProtected) }},
	}
	settings = slices.Concat(ttlSettings, capSettings)
)

// previewPage is what a reload with other settings would do.
type previewPage struct {
	filter
	// yaml is the settings that differ from those in force. Without any there is no plan.
	yaml string
	// planned says that the rest is known: what would go, and the last of it to have finished.
	planned bool
	gone    prune.Load
	removed job.ByStatus[int]
	newest  []prune.Removal
}

func (s *site) preview(v *visit) page {
	policy, form := v.proposedPolicy()
	p := &previewPage{filter: form, yaml: differences(v.Policy, &policy)}
	if p.planned = p.problems == nil && p.yaml != ""; p.planned {
		s.planning.Lock()
		defer s.planning.Unlock()
		// A pass removes old jobs first, so going backwards finds the newest at once.
		for _, removal := range slices.Backward(prune.NewIndex(&policy, v.Jobs()).Pass(prune.Moment{Now: job.InstantOf(v.Now)})) {
			p.count(removal)
		}
	}
	return page{status: p.status(), title: previewTitle, section: "/retention", body: p.html()}
}

func (p *previewPage) count(removal prune.Removal) {
	r := removal.Job
	p.removed[r.Status]++
	p.gone.Jobs++
	p.gone.Bytes += r.Size()
	if len(p.newest) == shownDoomed && job.CompareAge(r, p.newest[shownDoomed-1].Job) < 0 {
		return
	}
	place, _ := slices.BinarySearchFunc(p.newest, r, func(shown prune.Removal, r *job.Record) int { return job.CompareAge(r, shown.Job) })
	p.newest = slices.Insert(p.newest, place, removal)
	p.newest = p.newest[:min(shownDoomed, len(p.newest))]
}

// proposedPolicy is the policy in force with the URL's settings, read as the configuration file's are.
func (v *visit) proposedPolicy() (prune.Policy, filter) {
	var keys []string
	var fields []field
	for _, setting := range settings {
		keys, fields = append(keys, setting.key), append(fields, field{name: setting.key})
	}
	policy, params := *v.Policy, observe.ReadParams(v.request.URL.RawQuery, keys...)
	for _, key := range keys {
		if value := params.One(key); value != "" {
			if invalid, ok := errors.AsType[*config.Error](config.SetRetention(&policy, key, value)); ok {
				params.Refuse(key, invalid.Problem)
			}
		}
	}
	return policy, v.filter(fields, "", params.Err())
}

// differences is the YAML that turns one policy into another, or "".
func differences(from, to *prune.Policy) string {
	lines := func(settings []setting, indent string) (text string) {
		for _, setting := range settings {
			if value := setting.in(to); value != setting.in(from) {
				text += "\n" + indent + strings.TrimPrefix(setting.key, ttlPrefix) + ": " + value
			}
		}
		return text
	}
	yaml := lines(capSettings, "  ")
	if ttls := lines(ttlSettings, "    "); ttls != "" {
		yaml = "\n  ttl:" + ttls + yaml
	}
	if yaml == "" {
		return ""
	}
	return "retention:" + yaml
}

func (p *previewPage) value(s setting) string { return cmp.Or(p.query.Get(s.key), s.in(p.Policy)) }

func (p *previewPage) verdict() string {
	if p.gone.Jobs == 0 {
		return "A reload now would remove nothing"
	}
	return "A reload now would remove " + number(p.gone.Jobs) + " of " + observe.Count(p.JobCount(), "job")
}
