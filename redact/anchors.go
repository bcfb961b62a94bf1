package redact

import "strings"

// An anchor is a text that, at the start of a word, announces a secret.
type anchor struct {
	prefix  string
	kind    anchorKind
	body    charset // of a token, after the prefix
	minBody int
}

type anchorKind uint8

const (
	tokenPrefix anchorKind = iota // part of the secret
	webhookURL                    // followed by a secret path
	pemHeader
	authScheme
	passwordWord // followed by a password, with only a space between
	tokenWord    // the same for a token, but common in prose
)

// shapes lists the anchors. Prefixes are separated by spaces, and need 3 bytes.
var shapes = []anchor{
	{"AKIA ASIA ABIA ACCA", tokenPrefix, upper | digit, 16},                                    // AWS
	{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", tokenPrefix, tokenChar, 16},                       // GitHub
	{"glpat- gldt- glrt- glptt- glcbt- glsa_ glc_", tokenPrefix, nameChar, 16},                 // GitLab, Grafana
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxd- xoxe- xoxe. xapp-", tokenPrefix, nameChar, 10}, // Slack
	{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", tokenPrefix, tokenChar, 8},                  // Stripe
	{"AIza GOCSPX-", tokenPrefix, tokenChar, 20},                                               // Google
	{"ya29.", tokenPrefix, nameChar, 16},                                                       // Google OAuth
	{"sk- gsk_ xai- pplx- hf_ r8_", tokenPrefix, tokenChar, 20},                                // model providers
	{"eyJ", tokenPrefix, nameChar, 16},                                                         // JWT
	{"SG. hvs. hvb. hvr. dp.pt. dp.st.", tokenPrefix, nameChar, 24},                            // SendGrid, Vault, Doppler
	{"npm_ dapi key- shpat_ shpss_ shpca_ shppa_", tokenPrefix, alnum, 32},                     // npm, Databricks, Mailgun, Shopify
	{`pypi- dckr_pat_ dop_v1_ doo_v1_ dor_v1_ sq0atp- sq0csp- lin_api_ ntn_ sbp_ sb_secret_ sntrys_ sntryu_ NRAK-
		PMAK- ATATT ATBB figd_ tskey- xkeysib- pscale_pw_ pscale_tkn_ AVNS_ AGE-SECRET-KEY-`, tokenPrefix, tokenChar, 16},
	{`hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ hooks.zapier.com/hooks/
		discord.com/api/webhooks/ discordapp.com/api/webhooks/ webhook.office.com/webhookb2/
		outlook.office.com/webhook/`, webhookURL, nameChar | base64Sign, 1},
	{prefix: "BEGIN", kind: pemHeader},
	{prefix: "bearer basic", kind: authScheme},
	{prefix: "password passwd passphrase identified", kind: passwordWord},
	{prefix: "token secret key apikey", kind: tokenWord},
}

// anchors groups the shapes by a hash of their first three bytes, so that most
// words cost one look at a small table. Slot 0 is the empty group.
var anchors = func() (index struct {
	slots  [anchorSlots]uint8
	groups [][]anchor
}) {
	index.groups = make([][]anchor, 1)
	for _, shape := range shapes {
		for prefix := range strings.FieldsSeq(shape.prefix) {
			slot := &index.slots[anchorHash(prefix[0], prefix[1], prefix[2])]
			if *slot == 0 {
				*slot = uint8(len(index.groups))
				index.groups = append(index.groups, nil)
			}
			index.groups[*slot] = append(index.groups[*slot], anchor{prefix, shape.kind, shape.body, shape.minBody})
		}
	}
	return index
}()

const anchorSlots = 1 << 15

// anchorHash ignores letter case.
func anchorHash(a, b, c byte) uint { return uint(a&31)<<10 | uint(b&31)<<5 | uint(c&31) }

// anchored tries a group of anchors on the word s[start:end].
func (sc *scanner) anchored(group []anchor, start, end int) {
	for _, a := range group {
		if a.kind <= webhookURL {
			if strings.HasPrefix(sc.s[start:], a.prefix) {
				sc.token(a, start)
			}
			continue
		}
		if end-start != len(a.prefix) || byteAt(sc.s, end) != ' ' || !hasPrefixFold(sc.s[start:], a.prefix) {
			continue
		}
		switch a.kind {
		case pemHeader:
			sc.pem(start)
		case authScheme:
			sc.schemeCredential(start, end)
		default:
			sc.mention(a.kind, start, end)
		}
	}
}

func (sc *scanner) token(a anchor, start int) {
	s, body := sc.s, start+len(a.prefix)
	if start < sc.tokenEnd {
		return
	}
	// Ordinary names share these prefixes too: "sk-learn-model-registry".
	head := s[body:a.body.skip(upTo(s, body, lookAhead), body)]
	isName := a.kind == tokenPrefix && len(a.prefix) <= len("key-") && strings.ContainsAny(head, "-_.") &&
		!upper.in(head) && !looksGenerated(head)
	if len(head) < a.minBody || isName {
		return
	}
	end := a.body.skip(s, body)
	if a.kind == webhookURL {
		for start = body; byteAt(s, end) == '@'; {
			end = a.body.skip(s, end+1)
		}
	}
	for byteAt(s, end) == '=' {
		end++
	}
	sc.tokenEnd = end
	sc.hide(start, dot.skipBack(s, end, start))
}

// botToken handles the ':' at i, which may join a Telegram bot's id and secret.
func (sc *scanner) botToken(colon int) {
	const minIDDigits, minSecretBytes = 5, 30
	s := sc.s
	if !tokenChar.at(s, colon+minSecretBytes/2) {
		return
	}
	start, end := digit.skipBack(s, colon, 0), tokenChar.skip(s, colon+1)
	body := s[colon+1 : end]
	inURL := strings.HasSuffix(s[:start], "/bot") && len(body) >= minSecretBytes/2
	standsAlone := len(body) >= minSecretBytes && upper.in(body) && (strings.HasPrefix(body, "AA") || lower.in(body) && len(body) <= 36)
	if colon-start >= minIDDigits && (inURL || standsAlone) {
		sc.hide(start, end)
	}
}

// pem masks the body of a private key, or all that follows if it is cut off.
func (sc *scanner) pem(begin int) {
	s := sc.s
	labelEnd := (upper | digit | blank).skip(upTo(s, begin, maxKeyBytes), begin)
	if begin < sc.pemEnd || byteAt(s, labelEnd) != '-' || !strings.Contains(s[begin:labelEnd], "PRIVATE KEY") {
		return
	}
	start := joiner.skip(upTo(s, labelEnd, len("-----")), labelEnd)
	sc.pemEnd = len(s)
	if length := strings.Index(s[start:], "---END "); length >= 0 {
		sc.pemEnd = joiner.skipBack(s, start+length, start)
	}
	sc.hide(start, sc.pemEnd)
}

// schemeCredential masks what follows "Bearer" or "Basic" outside a header.
func (sc *scanner) schemeCredential(start, end int) {
	s, value := sc.s, end+1
	if value < sc.valueEnd || startsAssignment(s, value) && lower.all(s[value:nameChar.skip(s, value)]) {
		return // the parameters of a challenge are public
	}
	word := wordAt(s, value)
	isCredential := isCredentialWord(word)
	if s[start:end] == "Bearer" {
		isCredential = len(word) >= 6 && !isVocabulary(word) && !isParticiple(word) && word != "scheme"
	} else if end-start == len("basic") {
		isCredential = isCredential && (alnum | base64Sign).all(word) && (classChanges(word) >= 2 || strings.HasSuffix(word, "="))
	}
	if isCredential {
		sc.hideValue(secret, sc.valueAt(value))
	}
}

// mention masks a value that follows its name with no separator, as in SQL
// (PASSWORD 'x', IDENTIFIED BY 'x'), in .netrc files and in prose.
func (sc *scanner) mention(kind anchorKind, start, end int) {
	s, value := sc.s, end+1
	if value < sc.valueEnd {
		return
	}
	near := upTo(s, value, lookAhead)
	if hasPrefixFold(s[start:], "identified") {
		if hasPrefixFold(near[value:], "with ") { // a plugin's name
			value = blank.skip(near, space.until(near, value+len("with ")))
		}
		if !hasPrefixFold(near[value:], "by ") || s[start] == 'i' && !quoteAt(s, value+len("by ")) {
			return
		}
		sc.hideValue(password, sc.valueAt(value+len("by ")))
		return
	}
	for _, verb := range [...]string{"is ", "was "} {
		if strings.HasPrefix(near[value:], verb) {
			value += len(verb)
		}
	}
	word := wordAt(s, value)
	if kind == passwordWord {
		opensString := quoteAt(s, value) && !atDelimiter(s, skipBackslashes(s, value)+1)
		if opensString || isCredentialWord(word) && digit.in(word) && !startsField(s, value) && word[0] != '/' && !isUUID(word) {
			sc.hideValue(password, sc.valueAt(value))
		}
		return
	}
	if !looksGenerated(word) || startsField(s, value) {
		return
	}
	// A bare "key" is as often that of a map, a row or a cache.
	if level := classifyKey(s, start, end); level >= secret {
		sc.hideValue(level, sc.valueAt(value))
	}
}
