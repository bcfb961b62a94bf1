package redact

import "strings"

// "refresh token: context canceled" and "token: hunter2" have the same syntax.
// This file tells them apart by vocabulary, and takes the unknown for a secret.

var (
	// verdicts can be a whole reason.
	verdicts = newWordSet(`aborted absent bad blank blocked broken busy canceled cancelled cannot can't closed conflict
		corrupt corrupted denied disabled done down empty eof error errors exception exceeded exhausted exists expired failed
		fails failure forbidden found full illegal incorrect insufficient invalid locked malformed mismatch missing
		must needed no not ok optional overflow provided redacted refused rejected required revoked sealed
		stale success throttled timed timeout too unable unauthenticated unauthorized unavailable unexpected
		unknown unreachable unrecognized unset unsupported valid weak wrong yes`)

	// subjects are words with which the errors of Go programs begin.
	subjects = newWordSet(`access account azure policy alg audience claim claims email kid prefix scheme signing smtp all already api at auth authentication authorization base64 bcrypt bearer call check
		client config connect connection context cookie could couldn't create credential credentials crypto
		database db deadline decode decrypt delete dial did does doesn't driver encode encrypt end exec exit fetch
		field file format get grpc header http http2 https i/o index input internal io issuer json jwt key
		length load lookup marshal maximum minimum name named net network nil oauth2 only open operation out
		panic parse password patch permission pkcs12 pkcs8 post pq put query rate read refresh remote request reset resource response rpc
		runtime s3 scan secret secrets server service session should sign signature something sql sqlite3 stat
		status syntax tls token tokens transport unmarshal update upstream user value verify write x509 yaml`)

	// links join words. After an unknown word they suggest that it is a value
	// being talked about: "hunter is too short".
	links = newWordSet(`a after an and are as be because before but by for from has have if in into is it of on or
		than that the then this to using via was were when which while will with without`)
)

func isVocabulary(word string) bool {
	return verdicts.has(word) || subjects.has(word) || links.has(word)
}

// isPlainWord reports whether word is written as words are: "word", "Word" or "WORD".
func isPlainWord(word string) bool {
	return word != "" && (upper.all(word) || letter.has(word[0]) && lower.all(word[1:]))
}

func isParticiple(word string) bool {
	return len(word) > 5 && isPlainWord(word) && (strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing"))
}

// qualities are what is said of a password, beyond the verdicts.
var qualities = newWordSet(`correct right good fine strong short long old new same common simple easy hard safe unsafe
	secure insecure set sent used known given shown hidden visible present kept lost gone null none here there below
	above due ready public private plain plaintext cleartext unique default temporary necessary mandatory different
	identical similar current active inactive sensitive obsolete numeric match okay`)

// isDescription reports whether word, after "the password is", tells what it is like.
func isDescription(word string) bool {
	last := word[strings.LastIndexByte(word, '-')+1:] // non-empty, case-sensitive
	return len(word) < 4 || !alnum.has(word[0]) || isVocabulary(last) || qualities.has(last) || isParticiple(last) ||
		strings.HasSuffix(last, "able") || strings.HasSuffix(last, "ible")
}

// endsStatement reports whether the word that ends at i is the last of its
// clause, and so does not start a phrase such as "shorter than 8 bytes".
func endsStatement(s string, i int) bool {
	if byteAt(s, i) != ' ' {
		return true
	}
	next := wordAt(s, i+1)
	return !letter.at(next, 0) || next == "and" || next == "but" || next == "for" || startsField(s, i+1)
}

// isCredentialWord reports whether a word is unlike both prose and an address.
func isCredentialWord(word string) bool {
	return len(word) >= 6 && !isPlainWord(word) && !isVocabulary(word) && !strings.Contains(word, "://") &&
		word[0] != '(' && (digit.in(word) || upper.in(word[1:]))
}

// isReason reports whether what follows "key: " goes on with an error message.
func (f field) isReason(s string) bool {
	first := wordAt(s, f.value)
	rest := s[f.value+len(first):]
	likely := f.introducesReason(s)
	switch {
	case verdicts.has(first):
		return true
	case strings.HasPrefix(rest, ": ") && isErrorPrefix(first, likely):
		return true
	case len(first) == 3 && digit.all(first):
		return '1' <= first[0] && first[0] <= '5' && !f.isShortNumber(s) && (likely || upper.at(rest, 1)) // an HTTP status
	case !looksGenerated(first) && (likely && isErrorDetail(first) || !f.startsLine(s) && hasVerdictPart(first)):
		return true
	case byteAt(rest, 0) != ' ' || len(rest) == 1 || startsAssignment(rest, 1):
		return false
	case isVocabulary(first) || isParticiple(first):
		return true
	case !likely || !isPlainWord(first):
		return false
	case f.level != password:
		return isPlainWord(wordAt(rest, 1)) // only people choose secrets that are words
	}
	return !links.has(wordAt(rest, 1)) && hasVocabulary(rest)
}

// hasVocabulary looks for a known word among the first few of " a b c".
func hasVocabulary(s string) bool {
	for words := 0; words < 5 && byteAt(s, 0) == ' '; words++ {
		word := wordAt(s, 1)
		if isParticiple(word) || isVocabulary(word) && !startsField(s, 1) {
			return true
		}
		s = s[1+len(word):]
	}
	return false
}

// isErrorPrefix recognises the package, function or code that starts a wrapped error.
func isErrorPrefix(word string, likely bool) bool {
	return subjects.has(word) || !digit.in(word) && strings.ContainsAny(word, "./") ||
		likely && (lower.all(word) || letter.all(word) && upper.has(word[0]) && !looksGenerated(word))
}

// isErrorDetail recognises a path, a URL or a name=value.
func isErrorDetail(word string) bool {
	return strings.HasPrefix(word, "/") && strings.Contains(word[1:], "/") || strings.Contains(word, "://") ||
		startsAssignment(word, 0) && lower.all(word[:strings.IndexByte(word, '=')]) && !strings.HasSuffix(word, "=")
}

// hasVerdictPart recognises error codes: invalid_grant, AccessDeniedException.
func hasVerdictPart(code string) bool {
	if !nameChar.all(code) || digit.in(code) {
		return false
	}
	for word, rest := cutWord(code); word != ""; word, rest = cutWord(rest) {
		if len(word) >= 5 && verdicts.has(word) && !strings.EqualFold(word, "wrong") {
			return true
		}
	}
	return false
}

// looksGenerated reports whether s holds a run as random as a key. Names made of
// words do not, and a UUID is taken for an id.
func looksGenerated(s string) bool {
	const minRun = 12
	for i := 0; i < len(s); i++ {
		if isUUID(s[i:]) {
			i += uuidBytes
			continue
		}
		start := i
		i = alnum.skip(s, i)
		if run := s[start:i]; len(run) >= minRun && classChanges(run) >= max(4, min(len(run)/4, 8)) {
			return true
		}
	}
	return false
}

// classChanges counts the steps between letters and digits, and from lower case to upper.
func classChanges(s string) int {
	changes := 0
	for i := 1; i < len(s); i++ {
		if digit.has(s[i-1]) != digit.has(s[i]) || lower.has(s[i-1]) && upper.has(s[i]) {
			changes++
		}
	}
	return changes
}

const uuidBytes = 36

// isUUID reports whether s begins with a UUID.
func isUUID(s string) bool {
	for i := range uuidBytes {
		if isDash := i == 8 || i == 13 || i == 18 || i == 23; isDash && byteAt(s, i) != '-' || !isDash && !hexDigit.at(s, i) {
			return false
		}
	}
	return true
}
