package config

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"jobsd/internal/job"
	"jobsd/internal/prune"
)

const (
	longest  = 3650 * 24 * time.Hour
	maxRules = 1000

	kib, mib, gib, tib = 1 << 10, 1 << 20, 1 << 30, 1 << 40
)

var (
	ttlRange  = duration(time.Minute, longest)
	waitRange = duration(time.Second, longest)
)

// retentionLimits is the one place that gives each limit its range.
func retentionLimits(p *prune.Policy) keys {
	return keys{
		"ttl":               ttls(&p.TTL),
		"max_jobs":          countUpTo(1_000_000).into(&p.MaxJobs),
		"max_bytes":         size(mib, 2*gib).into(&p.MaxBytes),
		"max_active":        countUpTo(1_000_000).into(&p.MaxActive),
		"max_events":        countUpTo(10_000).into(&p.MaxEvents),
		"max_protected":     countUpTo(1_000_000).into(&p.MaxProtected),
		"max_tombstones":    countUpTo(1_000_000).into(&p.MaxTombstones),
		"max_streams":       countUpTo(1_000_000).into(&p.MaxStreams),
		"max_log_bytes":     size(kib, 16*tib).into(&p.MaxLogBytes),
		"max_job_log_bytes": size(kib, gib).into(&p.MaxJobLogBytes),
		"max_input_bytes":   size(kib, 16*tib).into(&p.MaxInputBytes),
		"abandon_after":     waitRange.into(&p.AbandonAfter),
		"worker_ttl":        waitRange.into(&p.WorkerTTL),
		"upload_ttl":        waitRange.into(&p.UploadTTL),
		"interval":          duration(time.Second, 24*time.Hour).into(&p.Interval),
	}
}

// SetRetention sets one key under retention, such as "ttl.failed" or "max_jobs",
// as the file would. Its error is an *Error, and leaves p as it was.
func SetRetention(p *prune.Policy, key, value string) error {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.TrimSpace(value)}
	for _, name := range slices.Backward(strings.Split(key, ".")) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: name}, node}}
	}
	var r reader
	section(retentionLimits(p))(entry{reader: &r, key: "retention", node: node})
	if len(r.problems) > 0 {
		return r.problems[0]
	}
	return nil
}

var finishedNames = func() (names []string) {
	for _, status := range job.FinishedStatuses {
		names = append(names, status.String())
	}
	return names
}()

func ttls(target *job.ByStatus[prune.TTL]) setter {
	allowed := strings.Join(finishedNames, ", ")
	return func(e entry) {
		var setAs job.ByStatus[string]
		e.each(allowed, func(name string, member entry) {
			switch status, err := job.ParseStatus(name); {
			case err != nil:
				member.unknown(name, finishedNames)
			case status.Active():
				member.fail("active jobs never expire; allowed: %s", allowed)
			case setAs[status] != "":
				member.fail("is the same status as %s: set only one of them", setAs[status])
			default:
				setAs[status] = name
				scalar(&target[status], ttlRange.allowed()+", or forever", readTTL)(member)
			}
		})
	}
}

func readTTL(text string) (prune.TTL, bool) {
	if text == "-1" || strings.EqualFold(text, "forever") {
		return prune.Forever, true
	}
	span, ok := ttlRange.read(text)
	return prune.After(span), ok
}

func streamRules(rules *[]prune.StreamRule) setter {
	var rule prune.StreamRule
	return list(maxRules, checked(section(keys{
		"match": checked(plainText(&rule.Match, "a stream name, in which * is any text"), func(e entry) {
			if err := job.CheckStream(rule.Match); err != nil {
				e.fail("can match no stream: %v", err)
			}
		}),
		"ttl":          ttls(&rule.TTL),
		"expect_every": waitRange.into(&rule.ExpectEvery),
	}), func(e entry) {
		if rule.Match == "" {
			e.fail("needs match: a stream name, in which * is any text")
		}
		*rules, rule = append(*rules, rule), prune.StreamRule{}
	}))
}
