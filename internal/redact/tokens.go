package redact

import "strings"

// shape is a vendor's token: a prefix, then at least so many bytes of one
// alphabet. Vendors lengthen their tokens, so there is no most.
type shape struct {
	prefix  string
	body    *charset
	atLeast int
	check   func(body string) bool // for a prefix that ordinary names have too
	isURL   bool                   // the prefix is an address, and stays
}

var (
	base32    = setOf(upperChars + "234567")
	capitals  = setOf(upperChars + digitChars)
	hexDigits = setOf(digitChars + "abcdefABCDEF")
	base64URL = setOf(alnumChars + "_-")
	dotted    = nameChars
	base64Any = setOf(alnumChars + "_-+/=")
	hookPath  = setOf(alnumChars + "_-/:")
)

var shapes = func() (all []shape) {
	for prefixes, s := range map[string]shape{
		"jobsd_":                                {body: base32, atLeast: 26},
		"AKIA ASIA":                             {body: capitals, atLeast: 16, check: func(body string) bool { return len(body) == 16 }},
		"AGE-SECRET-KEY-1":                      {body: capitals, atLeast: 58},
		"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_":  {body: dotted, atLeast: 20},
		"glpat- gldt- glrt- glptt- glcbt-":      {body: dotted, atLeast: 20},
		"xoxb- xoxp- xoxa- xoxr- xoxe- xapp-":   {body: base64URL, atLeast: 10, check: digits.some},
		"sk_live_ sk_test_ rk_live_ rk_test_":   {body: alnums, atLeast: 10},
		"whsec_ npm_ hf_ lin_api_ dp.pt.":       {body: alnums, atLeast: 30},
		"sk-":                                   {body: base64URL, atLeast: 20, check: hasLongWord},
		"AIza":                                  {body: base64URL, atLeast: 35},
		"ya29. GOCSPX- hvs. hvb. dckr_pat_":     {body: dotted, atLeast: 24, check: isGenerated},
		"pypi-AgE glsa_ PMAK-":                  {body: base64URL, atLeast: 40},
		"glc_ sntrys_ ops_eyJ":                  {body: base64Any, atLeast: 32, check: isGenerated},
		"dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_": {body: hexDigits, atLeast: 32},
		"rubygems_ sntryu_ pul- dapi":           {body: hexDigits, atLeast: 32},
		"SG.":                                   {body: dotted, atLeast: 60, check: isGenerated},
		"eyJ":                                   {body: dotted, atLeast: 20, check: func(body string) bool { return strings.Count(body, ".") >= 2 }},

		"hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/": {body: hookPath, atLeast: 20, isURL: true},
		"discord.com/api/webhooks/ api.telegram.org/bot":                                 {body: hookPath, atLeast: 20, isURL: true},
	} {
		for s.prefix = range strings.FieldsSeq(prefixes) {
			all = append(all, s)
		}
	}
	return all
}()

func isGenerated(body string) bool { return looksRandom(body, 1) }

// hasLongWord tells a key from a hyphenated name such as sk-learn-model-2024-final.
func hasLongWord(body string) bool {
	for word := range strings.SplitSeq(body, "-") {
		if len(word) >= 20 {
			return true
		}
	}
	return false
}

// token handles a token of the given shape that may start at at.
func (s *scan) token(sh *shape, at int) int {
	if !strings.HasPrefix(s.text[at:], sh.prefix) || !startsWord(s.text, at) {
		return at
	}
	start := at + len(sh.prefix)
	end := sh.body.skip(s.text, start)
	body := strings.TrimRight(s.text[start:end], ".")
	if len(body) < sh.atLeast || sh.check != nil && !sh.check(body) {
		return max(start, end-maxReread)
	}
	if sh.isURL {
		at = start
	}
	s.add(at, start+len(body))
	return end
}
