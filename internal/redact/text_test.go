package redact

import (
	"regexp"
	"strings"
	"testing"
)

var standard = New(Options{Paths: true})

// random is n bytes that look generated. Tokens are put together from it so that
// secret scanners find none in this repository.
func random(n int) string { return strings.Repeat("aB3dE6gH9k", n/10+1)[:n] }

// In a case, «» surround what must become the mask; all else must stay.
var marked = regexp.MustCompile(`(?s)«.*?»`)

func split(example string) (in, want string) {
	return strings.NewReplacer("«", "", "»", "").Replace(example), marked.ReplaceAllLiteralString(example, Mask)
}

var secretCases = append(strings.Split(strings.TrimSpace(`
postgres://app:«hunter2»@db:5432/app?sslmode=require
redis://:«hunter2»@cache:6379/0
dial amqp://guest:«p@ss/w#rd»@mq/vhost failed
mongodb://app:«x1»@a:1,b:2/db and https://me@example.org:«pw»@host/
https://x-access-token:«abc»@github.com/acme/data.git
https://«0123456789abcdef0123»@git.example.org/x.git
https://«0123456789abcdef0123»:«x-oauth-basic»@git.example.org/x.git
{"url":"https:\/\/app:«hunter2»@host\/x"}
app:«hunter2»@tcp(db:3306)/app
jdbc:oracle:thin:scott/«tiger»@db:1521:orcl
Server=db;User Id=sa;Password=«p;ss»;Encrypt=true
Driver=x;UID=sa;PWD=«hunter2»;
AccountName=a;AccountKey=«YWJj+/==»;EndpointSuffix=core
host=db password=«hunter2» dbname=app
GET "https://h/api?access_token=«abc»&page=2": EOF
https://h/o?X-Amz-Credential=«abc%2F1»&X-Amz-Expires=60&X-Amz-Signature=«0f3a»
https://h/o?sv=1&sig=«a%2Bb»&key=«0123456789abcdef01»
next=https%3A%2F%2Fh%3Ftoken%3D«abc»
Authorization: Bearer «abc»
> authorization: Basic «dXNlcjpwdw==»
Proxy-Authorization: «Custom abc» was sent
Authorization: «abc123»
Authorization: Digest «username="a", response="b"»
curl -H 'Authorization: token «abc»' -H "X-Api-Key: «abc»" https://h
map[Accept:[*/*] Authorization:[Bearer «abc»]]
{"Authorization":["Bearer «abc»"],"Accept":["x"]}
Cookie: «a=b; session="c"; d=e»
curl -H "Cookie: «a=b; c=d»" https://h
Set-Cookie: «id=1; HttpOnly»
PRIVATE-TOKEN: «abc»
sent Bearer «abcd1234efgh» to it
PGPASSWORD=«x» psql
export DB_PASS=«1234»; run
MYSQL_PWD=«hunter2» && run
SECRET_KEY_BASE=«abc» AWS_SECRET_ACCESS_KEY=«a/b+c» PASSWORD_2=«x»
STRIPE_KEY=«abcd1234efgh»
password="«two words»" user=a
password='«it'\''s»' user=a
password = '«it''s»'
password=«a&b,c;d"e» next
password=«[abc» next
password=«äöü» next
password=«$3CR3T»
password="«cut off her»
login failed (password=«hunter2»)
sh -c 'x --password='\''«a b»'\'' y'
{"api_key": "«a\"b»", "n": 1}
{"password":«1234»,"user":"a"}
{"auths":{"h":{"auth":"«dXNlcjpwYXNz»"}}}
{"msg":"token=«abc»","n":1}
"{\"clientSecret\":\"«a\\\"b»\",\"n\":1}"
{'password': '«a b»', 'n': 1}
:password => "«abc»"
user[password]=«abc»&x=1
{User:a Password:«abc»}
<password>«a b»</password>
  password: «correct horse battery» # why
token: «abc»
using token: «abc123» for sync
login with password: «swordfish» failed
max_token=5,secret=«abc»
deploy --token «abc» --env prod
deploy --api-key="«a b»" -password «x» -Ddb.password=«y»
Command '['deploy', '--token', '«a b»']' returned 1
Command '['mysql', '-p«abc»', 'db']' returned 1
curl -s -u alice:«hunter2» https://h
curl --user 'alice:«a b»' https://h
curl https://h -u «key:»
/usr/bin/mysqldump -uroot -p«hunter2» app | gzip -p1
sshpass -p «abc» ssh -p 22 h
docker login -u a -p «abc» registry
redis-cli -h mysql -a «abc» ping
ALTER ROLE a WITH PASSWORD '«a b»';
CREATE USER a IDENTIFIED BY '«abc»';
machine h login a password «hunter2»
//registry.example.org/:_authToken=«abc»
`), "\n"),
	"\x1b[36mpassword\x1b[0m=«abc»\x1b[0m x",
	"db:\r\n  password: «abc»\r\n  user: a\r\n",
	"secret: |\n  «one\n  two»\nnext: 1",
	"curl \\\n  -u a:«b» h",
	"aws configure set aws_secret_access_key «"+random(40)+"»",
	"bad «jobsd_"+strings.Repeat("A2", 13)+"».",
	"«ghp"+"_"+random(36)+"», «github"+"_pat_"+random(22)+"_"+random(59)+"»",
	`a\n«glpat`+"-"+random(27)+".01."+random(9)+"».",
	"id «AKIA"+strings.Repeat("A7", 8)+"»",
	"«xox"+"b-1234567890-"+random(24)+"» «sk"+"_live_"+random(24)+"» «AI"+"za"+random(35)+"»",
	"«sk"+"-proj-"+random(74)+"» «npm"+"_"+random(36)+"» «hf"+"_"+random(34)+"» «SG"+"."+random(22)+"."+random(43)+"»",
	"jwt «ey"+"J"+random(20)+".eyJ"+random(30)+"."+random(43)+"».",
	"https://hooks.slack"+".com/services/«T000/B000/"+random(24)+"»",
)

var cleanCases = strings.Split(strings.TrimSpace(`
tokens: 512
cookie: rejected as too large
passwd.8: Document it
max_tokens=5 ms_per_token=12.5 token_count=3 token_type=bearer
token expired
invalid token: expired
refresh token: dial tcp 10.0.0.1:443: i/o timeout
read password: EOF
unexpected token: }
password authentication failed for user "x"
Access denied for user 'a'@'h' (using password: YES)
secret "db-creds" not found
arn:aws:secretsmanager:eu-west-1:1:secret:prod/db
commit 3f786850e387550fdab836ed7e6dc881de23001b
id=123e4567-e89b-12d3-a456-426614174000 key=nightly-2026-01-01T00
/api/v5/repos/acme/data/issues
https://host/var/x https://host:8443/@scope/pkg?mail=a@b.org&next=/home/x http://[::1]:80/a@b
ssh://git@host:22/acme/x.git git@host:acme/x.git
GET /data/export/1 HTTP/1.1
./var/log/x and src/home/a/b and /tmp and /variable/x
--- PASS: TestLogin2 (0.00s)
pass=2 bypass=cache PWD=/work/x
--password-file creds.txt --password-stdin --no-password app
the --token flag is required
deploy --token --verbose
PGPASSWORD= psql
password=$DB_PASSWORD token=${TOKEN} secret=$(cat f) password=****
"password": null, "secret": {"name": "a"}, "token": ""
prompt "Password:" then "x"
if password == other
auth=oauth2 auth: failed CACHE_KEY=abcd1234efgh
missing bearer token
WWW-Authenticate: Bearer realm="x"
token.go:12: undefined: Token::new
mysql -u root -p app
docker run --name mongo -p 27017:27017 -u 1000:1000 img
mkdir -p a/b && curl -u alice https://h
task-0123456789012345678901234 sk-learn-model-2024-final-run jobsd_jobs_total npm_config_cache
signature=valid größe=3 日本語
`), "\n")

func TestSecretsAreMasked(t *testing.T) {
	keepsPaths := New(Options{})
	for _, example := range secretCases {
		in, want := split(example)
		if got := keepsPaths.Text(in); got != want {
			t.Errorf("Text(%q)\n got %q\nwant %q", in, got, want)
		}
	}
}

func TestCleanTextStaysAndCostsNoAllocation(t *testing.T) {
	lines := standard.Lines()
	for _, text := range cleanCases {
		if got := standard.Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		} else if n := testing.AllocsPerRun(5, func() { standard.Text(text); lines.Mask(text) }); n > 0 {
			t.Errorf("%q costs %v allocations", text, n)
		}
	}
}

func TestPathsShrink(t *testing.T) {
	for in, want := range map[string]string{
		"open /home/al/app/db.sqlite: denied":    "open …/db.sqlite: denied",
		"open /etc/passwd: denied":               "open …/passwd: denied",
		"cp /var/lib/a/ ~/b/c.txt ~/d":           "cp …/a/ …/c.txt …/d",
		"--out=/srv/a/b,/opt/c/d:/usr/e":         "--out=…/b,…/d:…/e",
		"at f (/usr/src/app/x.js:1:2)":           "at f (…/x.js:1:2)",
		`File "/Users/Jo Bloggs/my app/x.py"`:    `File "…/x.py"`,
		`C:\Users\al\x.txt and D:/a/b`:           `…/x.txt and …/b`,
		`"C:\\Users\\al\\x.txt"`:                 `"…/x.txt"`,
		"file:///home/al/x unix:///run/a/b.sock": "file://…/x unix://…/b.sock",
		"cannot stat ‘/mnt/a/b’":                 "cannot stat ‘…/b’",
		"cc -I/usr/include/x":                    "cc -I…/x",
		"PWD=/home/al/x auth=/etc/a/users1234":   "PWD=…/x auth=…/users1234",
		"/tmp/token=a/b":                         "…/token=" + Mask,
		"bad \xff byte":                          "bad \uFFFD byte",
	} {
		if got := standard.Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
	const line = "open /home/al/x"
	if text, log := New(Options{}).Text(line), standard.Lines().Mask(line); text != line || log != line {
		t.Errorf("paths must stay when switched off and in logs: %q, %q", text, log)
	}
}

func TestPatterns(t *testing.T) {
	for pattern, example := range map[string]string{
		`acme_[0-9a-f]{4}`: "«acme_00ff» and «acme_1234», not acme_x",
		`[A-Z]{4}`:         "«ABCD» password=«x» " + Mask,
		`^pin \d+$`:        "a\r\n«pin 12»\r\nno pin 12",
		`abc def`:          "token=«1abc def» x",
		`\b`:               "nothing to hide",
	} {
		in, want := split(example)
		if got := New(Options{Patterns: []*regexp.Regexp{regexp.MustCompile(pattern)}}).Text(in); got != want {
			t.Errorf("%s: Text(%q) = %q, want %q", pattern, in, got, want)
		}
	}
}

func TestTextThatNeverSettlesIsHiddenWhole(t *testing.T) {
	m := New(Options{Patterns: []*regexp.Regexp{regexp.MustCompile(`\]x`)}})
	if got := m.Text("a ]" + strings.Repeat("x", 100)); got != Mask || m.Text(got) != got {
		t.Errorf("got %q", got)
	}
}
