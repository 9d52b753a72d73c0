package config

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func page(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// setting returns the file that sets only key.
func setting(key, value string) string {
	for _, name := range slices.Backward(strings.Split(key, ".")) {
		if name == "streams[0]" {
			name, value = "streams", "[{<<: "+value+", match: a}]"
		}
		value = "{" + name + ": " + value + "}"
	}
	return value
}

func problem(text string) string {
	if _, err := Parse([]byte(text)); err != nil {
		return err.Error()
	}
	return ""
}

func TestDocumentedExamplesParse(t *testing.T) {
	text := page(t, "configuration.md") + page(t, "masking.md")
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(text, -1)
	for _, example := range examples {
		c := mustParse(t, example[1])
		if err := c.CheckListen(); err != nil {
			t.Error(err)
		}
	}
	if message := problem("retention:\n  max_jobs: 0"); len(examples) == 0 || !strings.Contains(text, "\n"+message+"\n") {
		t.Errorf("the page lacks its examples, or the message %s", message)
	}
}

func TestDocumentedDefaultsAndRangesHold(t *testing.T) {
	rows := regexp.MustCompile("(?m)^\\| `(\\S+)` \\| `?([^`|]*)`? ?\\|(?: ((\\d\\w*) to (\\w+)[^|]*) \\|)?")
	for _, row := range rows.FindAllStringSubmatch(page(t, "configuration.md"), -1) {
		key, standard, bounds, low, high := row[1], row[2], row[3], row[4], row[5]
		if message := problem(setting(key, "x")); strings.Contains(message, "unknown key") {
			t.Error(message)
		}
		if key == "archive.s3.iam" { // it cannot stand alone
			if got := mustParse(t, setting("archive.s3.bucket", "abc")).Archive.S3.IAM; strconv.FormatBool(got) != standard {
				t.Errorf("%s defaults to %v", key, got)
			}
		} else if standard != "" && !reflect.DeepEqual(mustParse(t, setting(key, "'"+standard+"'")), Default()) {
			t.Errorf("%s does not default to %s", key, standard)
		}
		if bounds == "" && !strings.HasPrefix(key, "retention.") {
			continue
		}
		if reflect.DeepEqual(mustParse(t, setting(key, low)), mustParse(t, setting(key, high))) {
			t.Errorf("%s has no effect", key)
		}
		for _, outside := range []string{"0", "0" + low[1:], "1" + high} {
			if message := problem(setting(key, outside)); !strings.HasSuffix(message, " from "+bounds) {
				t.Errorf("%s is documented as %s, but %s gives %q", key, bounds, outside, message)
			}
		}
	}
}

// The keys are learnt as a user learns them: from the error about an unknown one.
func TestEveryKeyIsDocumented(t *testing.T) {
	text := page(t, "configuration.md")
	var walk func(key string)
	walk = func(key string) {
		_, allowed, isSection := strings.Cut(problem(setting(strings.TrimPrefix(key+".zzzzz", "."), "x")), "unknown key; allowed: ")
		if !isSection && key != "streams" && !strings.Contains(text, "| `"+key+"` |") {
			t.Errorf("%s is not documented", key)
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(allowed, ",", "")) {
			walk(strings.TrimPrefix(key+"."+name, "."))
		}
	}
	walk("")
}
