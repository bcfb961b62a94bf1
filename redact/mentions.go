package redact

import "strings"

// stem handles the word around i, which may name a secret that has no ':' or
// '=' before it: in SQL, in configuration files, and in prose.
func (sc *scanner) stem(i int) {
	s := sc.s
	if i < sc.nameEnd || i < sc.valueEnd {
		return
	}
	sc.nameEnd = nameChar.skip(s, i)
	if c := byteAt(s, sc.nameEnd); c == '=' || c == '(' || c == '/' {
		return
	}
	key := span{nameChar.skipBack(s, i, sc.nameEnd-maxKeyBytes), sc.nameEnd}
	level := classifyKey(s, key.start, key.end)
	if level >= ambiguous && quoteAt(s, key.end) {
		sc.formPart(key)
	}
	if level == ambiguous && sc.authCommand(key) || level < secret && s[key.start:key.end] != "AUTH" {
		return
	}
	f := field{key: key, level: max(level, secret)}
	sc.rejectedValue(f)
	if byteAt(s, key.end) == ' ' && s[key.start] != '-' {
		sc.mention(f)
	} else if quoteAt(s, key.end) && quote.at(s, key.start-1) {
		sc.listedPair(f)
	}
}

// listedPair masks the string after a key in a list: ('x-api-key', '…'). Outside
// a tuple, a plain word is taken for one more name: ["password", "email"].
func (sc *scanner) listedPair(f field) {
	s, value := sc.s, nextArgument(sc.s, f.key.end)
	if value <= f.key.end+1 { // no string, or a doubled quote
		return
	}
	content, _ := quoted(upTo(s, value, lookAhead), value)
	if text := s[content.start:content.end]; byteAt(s, f.key.start-2) == '(' || isCredentialWord(text) {
		sc.hideValue(f.level, sc.valueAt(value))
	}
}

// namedThings are followed by their name more often than by their content:
// `secret "db" not found`.
var namedThings = newWordSet("secret credential credentials creds cookie cookies authorization")

// mention masks the word after a key, if it cannot be the rest of a sentence.
func (sc *scanner) mention(f field) {
	s, value := sc.s, f.key.end+1
	key := s[f.key.start:f.key.end]
	mayBeName, isStated := namedThings.has(key), false
	for _, link := range [...]string{"is ", "was ", "-> "} {
		if strings.HasPrefix(s[value:], link) {
			value, mayBeName, isStated = value+len(link), false, true
		}
	}
	if hasPrefixFold(s[value:], "for ") { // "password for ann: …", "PASSWORD FOR ann = …"
		end := space.until(upTo(s, value, lookAhead), value+len("for "))
		if strings.HasPrefix(s[end-1:], ": ") {
			value = end + len(" ")
		} else if strings.HasPrefix(s[end:], " = ") {
			value = end + len(" = ")
		}
	}

	word, isQuoted := wordAt(s, value), false
	if content, ok := quoted(upTo(s, value, lookAhead), value); ok && !atDelimiter(s, content.start) {
		word, isQuoted = s[content.start:content.end], true
	}
	var isSecret bool
	switch {
	case key == "requirepass" && !isQuoted:
		isSecret = !isVocabulary(word)
	case !isQuoted && (startsField(s, value) && !looksGenerated(word) || strings.Contains(word, "://") || isUUID(word) || byteAt(word, 0) == '/'):
	case strings.Contains(key, "_") && !isQuoted: // API_KEY …
		isSecret = isCredentialWord(word) && !strings.Contains(word, "_") || looksGenerated(word)
	case mayBeName:
		isSecret = looksGenerated(word)
	case f.level == password:
		isSecret = isQuoted || isCredentialWord(word) && lower.in(word) ||
			isStated && !isDescription(word) && endsStatement(s, value+len(word))
	default:
		isSecret = looksGenerated(word) || isQuoted && len(word) >= 6 ||
			len(word) >= 8 && (alnum|base64Sign).all(word) && digit.in(word) && lower.in(word)
	}
	if isSecret {
		sc.hideValue(f.level, sc.valueAt(value))
	}
}

// rejectedValue masks the value in the complaints of net/http, flag parsers,
// envconfig and MySQL, which do not put it right after its key.
func (sc *scanner) rejectedValue(f field) {
	s := sc.s
	lead := s[:(quote|joiner).skipBack(s, f.key.start, f.key.start-len(`"--`))]
	if strings.HasSuffix(lead, "assigning ") {
		if n := strings.Index(upTo(s, f.key.end, lookAhead)[f.key.end:], "converting '"); n >= 0 {
			sc.hideValue(f.level, sc.valueAt(f.key.end+n+len("converting ")))
		}
		return
	}
	for _, link := range [...]string{" for key ", " for flag ", " for "} {
		end := len(lead) - len(link) - 1
		if !strings.HasSuffix(lead, link) || !quote.at(s, end) || link == " for " && s[f.key.start] != '-' {
			continue
		}
		escapes := backslashesBefore(s, end)
		for open := end - 1; open >= 0; open-- {
			if s[open] == s[end] && (backslashesBefore(s, open) <= escapes || strings.HasPrefix(s[open+1:], " for ")) {
				sc.hideValue(f.level, span{open + 1, max(open+1, end-escapes)})
				return
			}
		}
	}
}
