package config

import (
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	maxHosts    = 1000
	maxPatterns = 100
)

// schema returns the setter of the whole file.
func (c *Config) schema() setter {
	return section(keys{
		"listen":           scalar(&c.Listen, listenForm, readListen),
		"public_url":       scalar(&c.PublicURL, "an http or https URL without credentials, query or fragment", readURL),
		"allowed_hosts":    list(maxHosts, c.allowedHost),
		"allow_plain_http": boolean(&c.AllowPlainHTTP),
		"tls": checked(section(keys{"cert": c.path(&c.TLS.Cert), "key": c.path(&c.TLS.Key)}), func(e entry) {
			if (c.TLS.Cert == "") != (c.TLS.Key == "") {
				e.fail("needs both cert and key")
			}
		}),
		"retention": section(retentionLimits(&c.Policy)),
		"streams":   streamRules(&c.Policy.Streams),
		"archive": checked(section(keys{"dir": c.path(&c.Archive.Dir), "s3": c.bucket}), func(e entry) {
			if c.Archive.Dir != "" && c.Archive.S3 != nil {
				e.fail("has both dir and s3: set only one of them")
			}
		}),
		"redact": section(keys{"paths": boolean(&c.Redact.Paths), "patterns": list(maxPatterns, c.pattern)}),
		"shared": section(keys{"socket": absolutePath(&c.Shared.Socket), "spool": absolutePath(&c.Shared.Spool)}),
	})
}

func (c *Config) allowedHost(e entry) {
	var host string
	scalar(&host, "a host name or an IP address, without scheme, port or *", readHost)(e)
	c.AllowedHosts = append(c.AllowedHosts, host)
}

func (c *Config) bucket(e entry) {
	var s3 S3
	checked(section(keys{
		"bucket": scalar(&s3.Bucket, "a bucket's name, of 3 to 63 letters, digits, dots and hyphens", func(text string) (string, bool) {
			return text, s3utils.CheckValidBucketName(text) == nil
		}),
		"prefix": func(e entry) {
			if e.node.Value != "" || len(e.node.Content) > 0 { // an empty prefix is the bucket's root
				plainText(&s3.Prefix, "the start of an object's name, such as host1/")(e)
			}
		},
		"region": plainText(&s3.Region, "a region, such as eu-west-1"),
		"endpoint": scalar(&s3.Endpoint, "an http or https URL without credentials or path", func(text string) (string, bool) {
			if u, ok := readURL(text); ok && u.Path == "" {
				return u.String(), true
			}
			return "", false
		}),
		"iam": boolean(&s3.IAM),
	}), func(e entry) {
		if s3.Bucket != "" {
			c.Archive.S3 = &s3
		} else if len(e.node.Content) > 0 {
			e.fail("needs bucket")
		}
	})(e)
}

func (c *Config) pattern(e entry) {
	const most = 4096
	var source string
	checked(scalar(&source, "a regular expression of at most 4096 bytes", func(text string) (string, bool) {
		return text, len(text) <= most
	}), func(e entry) {
		switch pattern, err := regexp.Compile(source); {
		case err != nil:
			e.fail("not a regular expression in RE2 syntax: %v", err)
		case pattern.MatchString(""):
			e.fail("%s matches the empty string: a pattern must match at least one character", describe(e.node))
		default:
			c.Redact.Patterns = append(c.Redact.Patterns, pattern)
		}
	})(e)
}

func boolean(target *bool) setter {
	return scalar(target, "true or false", func(text string) (value, ok bool) {
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return true, true
		case "false", "no", "off":
			return false, true
		}
		return false, false
	})
}

// isPlain refuses control characters, and the mark that bytes which are not UTF-8 leave.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar })
}

func plainText(target *string, allowed string) setter {
	return scalar(target, allowed, func(text string) (string, bool) { return text, isPlain(text) })
}

// path reads a path that may be relative to the file.
func (c *Config) path(target *string) setter {
	return scalar(target, "a path, absolute or relative to this file (~ is not expanded)", func(text string) (string, bool) {
		ok := isPlain(text) && !strings.HasPrefix(text, "~")
		if !filepath.IsAbs(text) {
			text = filepath.Join(filepath.Dir(c.File), text)
		}
		return filepath.Clean(text), ok
	})
}

func absolutePath(target *string) setter {
	return scalar(target, "an absolute path", func(text string) (string, bool) {
		return filepath.Clean(text), isPlain(text) && filepath.IsAbs(text)
	})
}
