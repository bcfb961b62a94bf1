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
	sqlClause
	argumentList
	commandName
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
		office.com/webhook/`, webhookURL, nameChar | base64Sign, 1},
	{prefix: "BEGIN", kind: pemHeader},
	{prefix: "bearer basic", kind: authScheme},
	{prefix: "identified", kind: sqlClause},
	{prefix: "args", kind: argumentList},
	{prefix: "rabbitmqctl vault", kind: commandName},
}

// anchors groups the shapes by their first three bytes.
var anchors = func() map[window][]anchor {
	index := map[window][]anchor{}
	for _, shape := range shapes {
		for prefix := range strings.FieldsSeq(shape.prefix) {
			w := windowOf(prefix)
			index[w] = append(index[w], anchor{prefix, shape.kind, shape.body, shape.minBody})
		}
	}
	return index
}()

// anchored tries a group of anchors on the word at start.
func (sc *scanner) anchored(group []anchor, start int) {
	for _, a := range group {
		end := start + len(a.prefix)
		switch {
		case a.kind <= webhookURL:
			if strings.HasPrefix(sc.s[start:], a.prefix) {
				sc.token(a, start)
			}
		case byteAt(sc.s, end) != ' ' || !hasPrefixFold(sc.s[start:], a.prefix):
		case a.kind == pemHeader:
			sc.pem(start)
		case a.kind == authScheme:
			sc.schemeCredential(start, end)
		case a.kind == sqlClause:
			sc.identifiedBy(start, end)
		case a.kind == argumentList:
			sc.quotedArguments(end)
		case a.kind == commandName:
			sc.positional(start)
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
	const minIDDigits, minSecretBytes, maxSecretBytes = 5, 30, 36
	s := sc.s
	start := digit.skipBack(s, colon, 0)
	inURL := strings.HasSuffix(s[:start], "/bot")
	if !inURL && colon-start < minIDDigits {
		return
	}
	end := tokenChar.skip(s, colon+1)
	body := s[colon+1 : end]
	looksRight := strings.HasPrefix(body, "AA") || len(body) <= maxSecretBytes && upper.in(body) && lower.in(body)
	if inURL && letter.in(body) || len(body) >= minSecretBytes && looksRight {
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
		isCredential = len(word) >= 3 && (alnum | base64Sign).has(word[0]) && !isVocabulary(word) && !isParticiple(word)
	} else if end-start == len("basic") {
		isCredential = isCredential && (alnum | base64Sign).all(word) && (classChanges(word) >= 2 || strings.HasSuffix(word, "="))
	}
	if isCredential {
		sc.hideValue(secret, sc.valueAt(value))
	}
}
