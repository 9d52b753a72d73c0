package redact

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestField(t *testing.T) {
	for _, name := range []string{"password", "DB_PASSWORD", "apiKey", "api key", "X-Api-Key", "github.token", "Authorization", "cookie", "pwd"} {
		if got := standard.Field(name, "two words"); got != Mask {
			t.Errorf("Field(%q) = %q", name, got)
		}
		if got := standard.Field(name, ""); got != "" {
			t.Errorf("Field(%q) of nothing = %q", name, got)
		}
	}
	for _, name := range []string{"", "key", "stream", "tokens", "token_type", "password_file", "author", "cache_key", "compass"} {
		if got := standard.Field(name, "see /home/al/x"); got != "see …/x" {
			t.Errorf("Field(%q) = %q", name, got)
		}
	}
}

func TestArgs(t *testing.T) {
	for want, args := range map[string][]string{
		"":                                        nil,
		"echo '' 'a b' \"it's\"":                  {"echo", "", "a b", "it's"},
		"x --token [REDACTED] y":                  {"x", "--token", "a b' c", "y"},
		"x --password=[REDACTED] y":               {"x", "--password=a b\nc", "y"},
		"x --token --verbose":                     {"x", "--token", "--verbose"},
		"x --max-tokens 5 --no-password db":       {"x", "--max-tokens", "5", "--no-password", "db"},
		"env PGPASSWORD=[REDACTED] psql":          {"env", "PGPASSWORD=a b", "psql"},
		"…/curl -u al:[REDACTED] h":               {"/usr/bin/curl", "-u", "al:a b", "h"},
		"mysql -p[REDACTED] db":                   {"mysql", "-pa b", "db"},
		"sshpass -p [REDACTED] ssh -p 22":         {"sshpass", "-p", "x", "ssh", "-p", "22"},
		"curl -H 'Cookie: [REDACTED]' h":          {"curl", "-H", "Cookie: a=b; c=d", "h"},
		"sh -c 'x --token [REDACTED]'":            {"sh", "-c", "x --token abc"},
		`sh -c "x --password='[REDACTED]' \"y\""`: {"sh", "-c", `x --password='a b' "y"`},
		`sh -c "x --token \"[REDACTED]\" 'y'"`:    {"sh", "-c", `x --token "a b" 'y'`},
		"sh -c 'TOKEN=[REDACTED] ./deploy prod'":  {"sh", "-c", "TOKEN=abc ./deploy prod"},
	} {
		if got := standard.Args(args); got != want {
			t.Errorf("Args(%q)\n got %s\nwant %s", args, got, want)
		}
	}
}

func TestShellReadsArgsBack(t *testing.T) {
	args := []string{"", "a b", "it's $HOME `id` \\ \"q\"", "*", "a\nb", "#", "~", "é"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+standard.Args(args)).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, args) {
		t.Errorf("sh read %q, %v", got, err)
	}
}

var jsonCases = map[string]string{
	``: ``,
	` { "z" : 1.50, "a" : [1e3, 12345678901234567890, null] } `: `{"z":1.50,"a":[1e3,12345678901234567890,null]}`,
	`{"a":[{"b":"token=x in /home/al/f"}]}`:                     `{"a":[{"b":"token=[REDACTED] in …/f"}]}`,
	`{"token":7,"tokens":512,"pass":2,"has_password":true}`:     `{"token":7,"tokens":512,"pass":2,"has_password":true}`,
	`{"password":1234,"api_key":["a",5],"token":"b"}`:           `{"password":"[REDACTED]","api_key":["[REDACTED]","[REDACTED]"],"token":"[REDACTED]"}`,
	`{"secret":{"a":"b","ttl":5},"c":"d"}`:                      `{"secret":{"a":"[REDACTED]","ttl":5},"c":"d"}`,
	`{"pass\u0077ord":"x"}`:                                     `{"password":"[REDACTED]"}`,
	`["x","--token","a b","y"]`:                                 `["x","--token","[REDACTED]","y"]`,
	`{"name":"DB_PASSWORD","value":"x"}`:                        `{"name":"DB_PASSWORD","value":"[REDACTED]"}`,
	`{"/home/a/f":1,"/home/b/f":2}`:                             `{"…/f":1,"…/f (2)":2}`,
	"\"a\xffb\"":                                                "\"a\uFFFDb\"",
}

func TestJSON(t *testing.T) {
	for in, want := range jsonCases {
		if got, err := standard.JSON(jsontext.Value(in)); err != nil || string(got) != want {
			t.Errorf("JSON(%s)\n got %s, %v\nwant %s", in, got, err, want)
		}
	}
	for _, in := range []string{` `, `{`, `{"a"}`, `[1,]`, `[}`, `1 2`, `{"a":1,"a":2}`, strings.Repeat("[", 100_000)} {
		if got, err := standard.JSON(jsontext.Value(in)); err == nil {
			t.Errorf("JSON(%.20s) = %s", in, got)
		}
	}
}
