package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// refusals maps a file to the start of its error.
var refusals = map[string]string{
	"retention:\n  max_job: 5":                   "line 2: retention.max_job: unknown key (did you mean max_jobs?); allowed: abandon_after, ",
	"max_jobs: 5":                                "line 1: max_jobs: unknown key (it belongs under retention)",
	"\"\\e[2J\": 1":                              `line 1: \x1b[2J: unknown key; allowed: `,
	"tls:\n\ntls:":                               "line 3: tls: duplicate key: it is already set on line 1",
	"retention: {max_jobs: -1}":                  `line 1: retention.max_jobs: "-1" is not allowed: use a whole number from 1 to 1000000`,
	"retention: {max_jobs: 1.5}":                 `line 1: retention.max_jobs: "1.5" is not`,
	"retention: {max_jobs: [1]}":                 `line 1: retention.max_jobs: a list is not`,
	"retention:\n  max_jobs:":                    `line 2: retention.max_jobs: an empty value is not`,
	"retention:\n  max_bytes: 0,1GB":             `line 2: retention.max_bytes: "0,1GB" is not allowed: use a size`,
	"retention: {max_bytes: 99999999999999EiB}":  `line 1: retention.max_bytes: "9`,
	"retention: {interval: 60}":                  `line 1: retention.interval: "60" is not allowed: use a duration with a unit`,
	"retention: {interval: forever}":             `line 1: retention.interval: "forever" is not`,
	"retention: {ttl: 7d}":                       `line 1: retention.ttl: "7d" is not a section of keys; allowed: succeeded, `,
	"retention: {ttl: {failed: -1h}}":            `line 1: retention.ttl.failed: "-1h" is not`,
	"retention: {ttl: {faild: 1h}}":              "line 1: retention.ttl.faild: unknown key (did you mean failed?)",
	"retention: {ttl: {pending: 1h}}":            "line 1: retention.ttl.pending: active jobs never expire",
	"retention: {ttl: {failed: 1h, Failed: 2h}}": "line 1: retention.ttl.Failed: is the same status as failed",
	"retention:\n\tmax_jobs: 1":                  "line 2: the line is indented with a tab",
	"tls:\n---\ntls:":                            "line 2: a second YAML document",
	"tls:\nlisten: a: b":                         "line 2: not valid YAML",
	"```yaml\ntls:\n```":                         "line 1: the line is a Markdown code fence",
	"listen:\u00a0a\ntls: {}":                    "line 2: not valid YAML: mapping values are not allowed in this context; line 1 has a no-break space",
	"- a":                                        "line 1: a list is not a section",
	"streams: {match: a}":                        "line 1: streams: a section is not a list",
	"streams:\n- match: a\n- expect_every: 1h":   "line 3: streams[1]: needs match",
	"streams:\n- match: */db":                    "line 2: not valid YAML",
	"streams:\n- match: caf\xe9":                 "line 2: streams[0].match: ",
	"listen: 7420":                               `line 1: listen: "7420" is not allowed: use host:port`,
	"public_url: https://a:hunter2@h":            `line 1: public_url: "https://a:[REDACTED]@h" is not`,
	"public_url: https://h/?":                    "line 1: public_url: ",
	"public_url: https://h//x":                   "line 1: public_url: ",
	"public_url: h/jobs":                         "line 1: public_url: ",
	"allowed_hosts: ['h:80']":                    "line 1: allowed_hosts[0]: ",
	"allow_plain_http: 1":                        `line 1: allow_plain_http: "1" is not allowed: use true or false`,
	"tls: {cert: a}":                             "line 1: tls: needs both",
	"archive: {dir: a, s3: {bucket: abc}}":       "line 1: archive: has both",
	"archive: {dir: ~/a}":                        "line 1: archive.dir: ",
	"archive: {s3: {region: a}}":                 "line 1: archive.s3: needs bucket",
	"archive: {s3: {bucket: 's3://abc'}}":        "line 1: archive.s3.bucket: ",
	"archive: {s3: {endpoint: 'http://h/b'}}":    "line 1: archive.s3.endpoint: ",
	"shared: {spool: a}":                         `line 1: shared.spool: "a" is not allowed: use an absolute path`,
	"redact:\n  patterns:\n  - a\n  - (":         "line 4: redact.patterns[1]: not a regular expression",
	"redact: {patterns: [a*]}":                   `line 1: redact.patterns[0]: "a*" matches the empty string`,
	"tls: &a {<<: *a}":                           "line 1: tls: merges nest too deeply",

	"streams: [{match: " + strings.Repeat("a", 201) + "}]": "line 1: streams[0].match: can match no stream",
	"streams: [" + strings.Repeat("a,", maxRules) + "a]":   "line 1: streams: has 1001 items",
	"#" + strings.Repeat(" ", maxFileBytes):                "the file is too large: at most 1MiB",
	"tls: " + strings.Repeat("[", 20_000):                  "line 1: not valid YAML",
	"tls: {<<: [&a0 {}" + aliasBomb() + "]}":               "line 1: tls: the file stands for too many values",
}

func aliasBomb() string {
	var text strings.Builder
	for i := range 20 {
		fmt.Fprintf(&text, ", &a%d {<<: [%s]}", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return text.String()
}

func TestRefusalsNameLineKeyAndWhatIsAllowed(t *testing.T) {
	for text, want := range refusals {
		_, err := Parse([]byte(text))
		if e, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(e.Error(), want) {
			t.Errorf("%.80q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestProblemsAreListedTogetherUpToALimit(t *testing.T) {
	_, err := Parse([]byte(strings.Repeat("a: 1\n", 100)))
	if err == nil || strings.Count(err.Error(), "\n")+1 != maxProblems {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	for text := range refusals {
		f.Add(text[:min(len(text), 200)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse([]byte(text))
		if _, ok := errors.AsType[*Error](err); !ok && (err != nil || c.Policy.MaxJobs < 1) {
			t.Errorf("%+v, %v", c, err)
		}
	})
}
