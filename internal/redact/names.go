package redact

import "strings"

// kind is what a name says about its value.
type kind uint8

const (
	plainKind         kind = iota
	keyKind                // a secret only in a query string, and when it looks random
	signatureKind          // a secret only in a query string
	randomKind             // a secret when it looks random: auth, STRIPE_KEY
	passKind               // a secret unless it is a count, a verdict or a directory: pass, PWD
	tokenKind              // a secret, though a number may be a count
	authorizationKind      // a scheme, then a secret
	cookieKind             // a list of secrets
	secretKind             // a secret, even as a number
	passwordKind           // the same, and people put spaces in it
)

// secretWords are what the name of a secret ends with. Plurals are left out:
// "tokens" and "secrets" name counts and lists.
var secretWords = []struct {
	text string
	kind kind
}{
	{"password", passwordKind}, {"passwd", passwordKind}, {"passphrase", passwordKind},
	{"pass", passKind}, {"pwd", passKind}, {"secret", secretKind}, {"key", keyKind},
	{"token", tokenKind}, {"credential", tokenKind}, {"credentials", tokenKind},
	{"authorization", authorizationKind}, {"cookie", cookieKind}, {"auth", randomKind},
	{"signature", signatureKind}, {"sig", signatureKind},
}

var (
	// variants may follow a secret's name, as in SECRET_KEY_BASE. Any other ending,
	// as in password_file or token_type, names something about the secret.
	variants = wordList{
		"base", "base64", "b64", "hash", "value", "string", "data", "confirm", "confirmation",
		"old", "new", "prod", "production", "staging", "dev", "test",
	}
	secretKeys = wordList{
		"api", "access", "secret", "private", "signing", "encryption", "master", "account", "license",
		"client", "app", "application", "auth", "session", "subscription", "ssh", "deploy", "hmac",
	}
	plainKeys    = wordList{"public", "cache", "idempotency", "primary", "partition", "sort", "object", "s3", "routing"}
	joinedPasses = wordList{"db", "pg", "ssh", "store", "key", "require", "user", "admin", "smtp"}
	plainPasses  = wordList{"by", "com", "ask", "proxy_"}
	nameJoints   = setOf("_-. ")
	nameTails    = setOf("_-. ]" + digitChars)
)

func trimEnd(s string, set *charset) string { return s[:set.back(s, len(s), 0)] }

// kindOf judges a name such as DB_PASSWORD, apiKey or --auth-token.
func kindOf(name string) kind {
	name = trimEnd(name, nameTails)
	if variant := variants.ending(name); variant != "" {
		// After a dot it is a file's extension, as in token.test.
		if name = name[:len(name)-len(variant)]; strings.HasSuffix(name, ".") {
			return plainKind
		}
		name = trimEnd(name, nameJoints)
	}
	for _, word := range secretWords {
		if hasSuffixFold(name, word.text) {
			return word.kind.narrow(name, len(name)-len(word.text))
		}
	}
	return plainKind
}

// narrow judges the short words, which start at name[at], by what comes before them.
func (k kind) narrow(name string, at int) kind {
	before := trimEnd(name[:at], nameJoints)
	switch {
	case k == keyKind && secretKeys.ending(before) != "":
		return secretKind
	case k == keyKind && strings.HasSuffix(name, "_KEY") && plainKeys.ending(before) == "":
		return randomKind
	case k == passKind && joinedPasses.ending(before) != "":
		return passwordKind
	case k == passKind && plainPasses.ending(name[:at]) != "":
		return plainKind
	}
	return k
}

// hides reports whether a whole value under a name of this kind is a secret.
func (k kind) hides(value string) bool {
	switch k {
	case plainKind, keyKind, signatureKind:
		return false
	case randomKind:
		return looksRandom(value, 8)
	case passKind:
		return !isPlaceholder(value) && !isCount(value) && !isPath(value)
	default:
		return value != ""
	}
}

var (
	placeholders = wordList{"true", "false", "yes", "no", "on", "off", "ok", "null", "nil", "none", "undefined", "<nil>"}
	variableName = setOf(upperChars + digitChars + "_")
	decimals     = setOf(digitChars + ".")
)

// isPlaceholder reports whether value only stands where a secret might: null,
// asterisks, or a reference to a variable.
func isPlaceholder(value string) bool {
	if name, ok := strings.CutPrefix(strings.TrimPrefix(value, `\`), "$"); ok {
		return strings.HasPrefix(name, "(") || name == "{" || name == "{{" ||
			uppers.some(name) && !digits.at(name, 0) && variableName.all(strings.Trim(name, "{}"))
	}
	return placeholders.has(value) || strings.Trim(value, "*") == "" || len(value) <= 2 && value[0] < 0x80 && !alnums.some(value)
}

func isPath(value string) bool { return strings.HasPrefix(strings.TrimPrefix(value, ellipsis), "/") }

func isCount(value string) bool {
	return decimals.all(value) && (len(value) <= 4 || strings.Contains(value, "."))
}

// looksRandom tells generated text, and user:password, from a word or a path.
func looksRandom(value string, minLength int) bool {
	if len(value) < minLength || isPath(value) || !letters.some(value) || strings.Contains(value, "://") {
		return false
	}
	return digits.some(value) || strings.Contains(value, ":") || uppers.some(value[1:]) && lowers.some(value)
}

var switches = wordList{"no", "ask", "with", "use", "show", "prompt", "skip"}

// flagKind judges a flag by its value in the next word. A switch such as
// --no-password has none.
func flagKind(flag string) kind {
	name := strings.TrimLeft(flag, "-")
	if first, _, _ := strings.Cut(name, "-"); name == flag || !nameChars.all(name) || switches.has(first) {
		return plainKind
	}
	return kindOf(name)
}

// isFlag reports whether word is the next flag rather than the last one's value.
func isFlag(word string) bool {
	return strings.HasPrefix(word, "--") || strings.HasPrefix(word, "-") && (len(word) <= 2 || lowers.all(word[1:]))
}
