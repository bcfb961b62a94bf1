package redact

import (
	"cmp"
	"slices"
	"strings"
)

// sensitivity is what a key says about its value.
type sensitivity uint8

const (
	public        sensitivity = iota
	suspect                   // secret only if the value looks generated: "key"
	ambiguous                 // secret, unless it has parts of its own: "auth"
	secret                    // secret whatever it holds
	password                  // secret, and may contain spaces
	authorization             // a scheme, then a secret
	cookie                    // a list of secrets
)

const maxKeyBytes = 64

// keyTerms lists the words that give a key away. They match in any case and
// across separators, so "apikey" also stands for X-Api-Key and "API key". With
// a leading ^ a term must start a word; otherwise PGPASSWORD matches too.
var keyTerms = map[sensitivity]string{
	password: `password passwords passwd passphrase passcode pwd ^pass ^pw ^psw ^pswd ^passwort
		dbpass userpass requirepass storepass keypass mnemonic seedphrase recoveryphrase`,
	secret: `secret token credential credentials ^creds ^jwt ^bearer ^pat ^psk ^hmac
		apikey apikeys accesskey secretkey privatekey privkey signingkey signkey encryptionkey masterkey
		accountkey sharedkey clientkey authkey appkey applicationkey licensekey licencekey sessionkey
		subscriptionkey servicekey serverkey adminkey consumerkey hmackey aeskey sshkey tlskey sslkey
		cryptokey webhookkey deploykey unsealkey functionskey rolekey jwtkey writekey customerkey authuserinfo
		awskey stripekey openaikey anthropickey sendgridkey mailgunkey twiliokey honeycombteam
		sessionid sessid ^connectsid csrf xsrf masterauth
		authcode authorizationcode codeverifier recoverycode backupcode securitycode verificationcode
		accesscode devicecode mfacode otpcode pincode clientassertion samlresponse
		cardnumber creditcard ccnumber ^cvv ^cvc ^ssn`,
	ambiguous:     `^auth authentication ^session signature ^sig ^pin ^otp ^totp ^pan secrets`,
	authorization: `authorization`,
	cookie:        `cookie cookies`,
	suspect:       `^key ^keys tokens ^salt ^pepper`,
	public: `idempotencykey idempotentkey publickey pubkey primarykey foreignkey partitionkey sortkey rangekey
		rowkey shardkey routingkey cachekey objectkey s3key lockkey dedupkey dedupekey messagekey
		duplicatekey uniquekey hostkey pagetoken nexttoken continuationtoken paginationtoken fencingtoken
		idempotencytoken unexpectedtoken oldpwd allowcredentials`,
}

// keyStems holds a piece of every sensitive term. Text without one is not
// searched for keys.
const keyStems = `pas pw psw mne phr sec tok cre jwt bea pat psk hma key ses sid csr xsr aut cod ass sam car ccn cc_ cc-
	cvv cvc ssn sig hon pin otp pan coo sal pep`

var (
	// These may follow a term without changing its meaning: password_hash.
	sameSecret = newWordSet(`value val string str text raw plain plaintext hash hex b64 base64 base bytes data
		header confirm confirmation repeat again old new current prod production staging dev live test
		pem json encoded encrypted list bin v`)

	// These make a key describe a secret without holding it: token_count.
	aboutSecret = newWordSet(`id ids name names file path dir url uri endpoint arn ref type kind count len length
		size ttl at in expiry expires version fingerprint host addr`)
)

type keyTerm struct {
	text       string
	startsWord bool
	level      sensitivity
}

// termsByEnding indexes the terms by their last two letters, longest first.
var termsByEnding = func() (index [32][32][]keyTerm) {
	for level, terms := range keyTerms {
		for term := range strings.FieldsSeq(terms) {
			text, startsWord := strings.CutPrefix(term, "^")
			group := &index[text[len(text)-2]&31][text[len(text)-1]&31]
			*group = append(*group, keyTerm{text, startsWord, level})
			slices.SortFunc(*group, func(a, b keyTerm) int { return cmp.Compare(len(b.text), len(a.text)) })
		}
	}
	return index
}()

// keySensitivity classifies a key that stands alone.
func keySensitivity(key string) sensitivity {
	return classifyKey(key, max(0, len(key)-maxKeyBytes), len(key))
}

// classifyKey classifies s[start:end] by its last term, which may begin in the
// words before start.
func classifyKey(s string, start, end int) sensitivity {
	for i := end; i >= start+2; i-- {
		terms := termsByEnding[s[i-2]&31][s[i-1]&31]
		if len(terms) == 0 || i < end && !isWordBoundary(s, i) {
			continue
		}
		for _, term := range terms {
			if term.endsAt(s, i) {
				return qualify(term.level, s[start:i], s[i:end])
			}
		}
	}
	return public
}

func (term keyTerm) endsAt(s string, i int) bool {
	for n := len(term.text) - 1; n >= 0; n-- {
		i--
		if (joiner | dot | blank).at(s, i) {
			i--
		}
		if byteAt(s, i)|0x20 != term.text[n] {
			return false
		}
	}
	return !term.startsWord || isWordBoundary(s, i)
}

// qualify adjusts a term's level for the rest of its key. head ends with the
// term, and tail follows it.
func qualify(level sensitivity, head, tail string) sensitivity {
	unchanged, last := true, ""
	for word, rest := cutWord(tail); word != ""; word, rest = cutWord(rest) {
		unchanged, last = unchanged && sameSecret.has(word), word
	}
	switch {
	case level == public || aboutSecret.has(last):
		return public
	case !unchanged && level == password && !lower.in(head):
		return ambiguous // DB_PASSWORD_REPLICA
	case !unchanged:
		return suspect
	case level == suspect && strings.HasSuffix(head, "_KEY"):
		return secret // an environment variable, such as MAILGUN_KEY
	}
	return level
}

// cutWord returns the first word of a camelCase or snake_case name.
func cutWord(name string) (word, rest string) {
	start := letter.until(name, 0)
	end := lower.skip(name, upper.skip(name, start))
	return name[start:end], name[end:]
}

// isWordBoundary reports whether a word of a name can begin or end at i.
func isWordBoundary(s string, i int) bool {
	return !letter.at(s, i-1) || !letter.at(s, i) ||
		upper.at(s, i) && (lower.at(s, i-1) || lower.at(s, i+1))
}
