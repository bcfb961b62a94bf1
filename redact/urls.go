package redact

import "strings"

var (
	webSchemes = newWordSet("http https ws wss")

	// In these a user without a password is usually a token.
	tokenSchemes = newWordSet("http https ws wss nats tls redis rediss")

	// In these a name after the colon is an image's tag.
	imageSchemes = newWordSet("docker oci image containerd")
)

// url handles the "://" at colon. It does not parse, since the URLs that reach
// error messages are those that failed to.
func (sc *scanner) url(colon int) {
	s := sc.s
	start := colon + len("://")
	if byteAt(s, start) == '[' && !strings.HasPrefix(s[start:], mask) {
		return // an IPv6 address
	}
	end := (space | quote | endsUser).until(s, start)
	if sc.nextAt < start {
		sc.nextAt = len(s)
		if n := strings.IndexByte(s[start:], '@'); n >= 0 {
			sc.nextAt = start + n
		}
	}
	hasColon := byteAt(s, end) == ':'
	if sc.nextAt == len(s) && (!hasColon || isPort(s, end+1)) {
		return // by far the commonest case
	}

	schemeStart := alnum.skipBack(s, colon, colon-maxKeyBytes)
	scheme := s[schemeStart:colon]
	isQuoted := quote.at(s, (nameChar|localSign).skipBack(s, schemeStart, schemeStart-maxKeyBytes)-1)
	if hasColon && sc.urlPassword(scheme, span{start, end}, isQuoted) {
		return
	}
	if at := strings.LastIndexByte(s[start:end], '@'); at >= 0 {
		sc.userinfoEnd = start + at + 1
		if user := s[start : start+at]; tokenSchemes.has(scheme) && user != "git" || looksGenerated(user) {
			sc.hide(start, start+at)
		}
	}
}

// urlPassword masks the password after user, unless they are a host and port.
func (sc *scanner) urlPassword(scheme string, user span, isQuoted bool) bool {
	s := sc.s
	name, start := s[user.start:user.end], user.end+1
	if blank.at(s, start) && !isQuoted || imageSchemes.has(scheme) && !isQuoted {
		return false
	}
	maybePort, maybeHost := isPort(s, start), dot.in(name) || name == "localhost"
	end := userinfoEnd(s, start, userinfoHints{complete: maybePort, quoted: isQuoted, web: webSchemes.has(scheme)})
	switch {
	case end >= 0 && maybePort && isVersion(hostAt(s, end+1)):
		return false
	case end >= 0 && maybePort && webSchemes.has(scheme) && strings.IndexByte("/?#", s[digit.skip(s, start)]) >= 0:
		// The '@' is likelier to be in the path, unless an address follows it.
		if hostEnd := end + 1 + len(hostAt(s, end+1)); maybeHost || byteAt(s, hostEnd) != ':' || !isPort(s, hostEnd+1) {
			return false
		}
	case end < 0:
		// net/url cuts a URL at '#' before it quotes it, which takes the host
		// away and leaves the start of the password in place of a port.
		if !isQuoted || maybePort || strings.Contains(name, "@") {
			return false
		}
		end = (quote | newline).until(upTo(s, start, lookAhead), start)
		if maybeHost && !strings.Contains(upTo(s, end, lookAhead)[end:], "invalid port") {
			return false
		}
		end -= backslashesBefore(s, end)
	}
	sc.userinfoEnd = end + 1
	sc.sawURLPassword = sc.sawURLPassword || start < end
	sc.hide(start, end)
	sc.echoPassword(s[start:end])
	if looksGenerated(name) && (start == end || strings.HasPrefix(s[start:], "x-oauth-basic") || webSchemes.has(scheme)) {
		sc.hide(user.start, user.end) // an API key sent as the user
	}
	return true
}

type userinfoHints struct {
	complete bool // the address makes sense without reading on, so less is needed to stop
	quoted   bool // a space does not end it
	web      bool // its path may have "/@scope" in it
}

// userinfoEnd returns the index of the '@' that ends a password at start, or -1.
// A password may hold anything, '@' included, so the last plausible one counts.
func userinfoEnd(s string, start int, hints userinfoHints) int {
	const maxSpaces, maxSchemes = 6, 2
	at, spaces, schemes := -1, 0, 0
	for i := start; i < len(s); i++ {
		stop := false
		switch s[i] {
		case '@':
			if at < 0 || !hints.web || s[i-1] != '/' {
				at, hints.complete = i, hints.complete || !blank.at(s, i+1)
			}
		case '\r', '\n':
			stop = true
		case ':':
			if strings.HasPrefix(s[i:], "://") {
				schemes++
				stop = schemes > maxSchemes || (hints.complete || spaces > 0) && startsAnotherURL(s, i)
			}
		case ' ', '\t':
			spaces++
			stop = hints.complete && !hints.quoted && !hostComesLater(s, at, i) || spaces > maxSpaces || i > start && s[i-1] == ':'
		case '"', '\'', '`':
			stop = atDelimiter(s, i+1) && (hints.complete || s[i] == '"' && s[i-1] != '\\')
		case '?', ';', ',', '&':
			stop = hints.complete && (startsAssignment(s, i+1) || s[i] == ';' && endsBareValue(s, i))
		}
		if stop {
			break
		}
	}
	return at
}

// startsAnotherURL reports whether the scheme that ends at colon stands apart
// from what precedes it, as it would not inside a password.
func startsAnotherURL(s string, colon int) bool {
	start := (nameChar | localSign).skipBack(s, colon, colon-maxKeyBytes)
	return start < colon && byteAt(s, start-1) != '@' && byteAt(s, start-1) != ':'
}

// hostComesLater reports whether the '@' before the space at i is part of a
// password: it has a bare word after it, and a later one has a port or a path.
func hostComesLater(s string, at, i int) bool {
	if at < 0 || strings.ContainsAny(s[at:i], ":/") {
		return false
	}
	between, rest, found := strings.Cut(upTo(s, i, maxKeyBytes)[i:], "@")
	end := hostChar.skip(rest, 0)
	return found && !strings.Contains(between, ":") && (byteAt(rest, end) == '/' || byteAt(rest, end) == ':' && isPort(rest, end+1))
}

func isPort(s string, i int) bool {
	end := digit.skip(upTo(s, i, len("65535")), i)
	return end > i && (atDelimiter(s, end) || strings.IndexByte("/?#-&", s[end]) >= 0)
}

func hostAt(s string, i int) string {
	return strings.TrimRight(s[i:hostChar.skip(upTo(s, i, 255), i)], ".")
}

// queryParameter handles the '?' or '&' at i. Any parameter may be a secret, so
// every value is masked.
func (sc *scanner) queryParameter(i int) {
	s := sc.s
	if i < sc.queryEnd || i+1 < sc.userinfoEnd || s[i] == '&' && !sc.startsForm(i) && !sc.sawQuery {
		return
	}
	name := i + 1
	for _, rest := range [...]string{"amp;", "&"} {
		if strings.HasPrefix(s[name:], rest) {
			name += len(rest)
		}
	}
	near := upTo(s, name, lookAhead)
	sep := name
	for (hostChar|localSign).at(near, sep) || strings.IndexByte("[]$:", byteAt(near, sep)) >= 0 {
		sep++
	}
	start := sep + 1
	if sep == name {
		return
	} else if byteAt(s, sep) != '=' {
		if !looksGenerated(s[name:sep]) {
			sc.sawQuery = true
			return
		}
		start = name // a token with no name
	}
	sc.sawQuery = true
	if quoteAt(s, start) && !atDelimiter(s, skipBackslashes(s, start)+1) {
		content, _ := quoted(s, start)
		start, sc.queryEnd = content.start, content.end
	} else {
		sc.queryEnd = queryValueEnd(s, start)
	}
	sc.hide(start, sc.queryEnd)
	if level := classifyKey(s, name, sep); level >= secret {
		sc.echo(s[start:sc.queryEnd])
	}
}

// startsForm reports whether the '&' at i follows the first field of a form,
// which is a query with no '?'. If so, it masks that field's value.
func (sc *scanner) startsForm(i int) bool {
	s := sc.s
	if c, _ := separatorAfterName(s, i+1); c != '=' && c != '[' && c != '%' {
		return false
	}
	equals := -1
	for j := i - 1; j > sc.queryEnd && s[j] != '&' && s[j] != '?' && !(space | quote).has(s[j]); j-- {
		if s[j] == '=' && (nameChar.at(s, j-1) || s[j-1] == ']') {
			equals = j
		}
	}
	if equals >= 0 {
		sc.hide(equals+1, i)
	}
	return equals >= 0
}

func queryValueEnd(s string, start int) int {
	end := start
	for end < len(s) && !space.has(s[end]) && !endsQueryValue(s, end) {
		end++
	}
	// A URL built by hand may have spaces in a value, up to the next parameter
	// or to the quote and colon with which url.Error closes it.
	if byteAt(s, end) == ' ' && !closer.has(s[end-1]) {
		near := upTo(s, end, maxKeyBytes)
		next := (hostChar | blank | localSign).skip(near, end)
		if strings.HasPrefix(s[next:], `": `) && s[next-1] != ' ' || byteAt(s, next) == '&' && startsAssignment(s, next+1) {
			return next
		}
	}
	if byteAt(s, end) == '&' {
		return end
	}
	return trimClosers(s, start, end)
}

func endsQueryValue(s string, i int) bool {
	switch s[i] {
	case '&': // one that starts no parameter belongs to the value
		c, _ := separatorAfterName(s, i+1)
		return c == '=' || c == '[' || c == '%' || c == ';' || atDelimiter(s, i+1) || s[i+1] == '$' || s[i+1] == '&'
	case '\\':
		return strings.HasPrefix(s[i:], `\u0026`) || endsBareValue(s, i)
	case '"', '\'', '`', '<':
		return endsBareValue(s, i)
	}
	return false
}
