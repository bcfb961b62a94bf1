package redact

import "strings"

// Endings that make "name@suffix" a file or a unit, not an e-mail address.
var notDomains = newWordSet("png jpg jpeg gif svg webp service socket timer slice go js json")

// address handles an '@' outside a URL's authority: a connection string with no
// scheme, or an e-mail address.
func (sc *scanner) address(at int) {
	s := sc.s
	if at < sc.userinfoEnd {
		return
	}
	start := (space | quote).untilBack(s, at, sc.userinfoEnd)
	sc.userinfoEnd = at + 1
	host := hostAt(s, at+1)
	if isVersion(host) {
		return
	}
	if password, ok := passwordBefore(s, start, at, host); ok {
		end := userinfoEnd(s, at, userinfoHints{complete: true})
		sc.userinfoEnd = end + 1
		sc.hide(password, end)
		if !isMailDomain(host) || byteAt(s, at+1+len(host)) == ':' {
			sc.echoPassword(s[password:end])
		}
		return
	}
	if isMailDomain(host) {
		// The domain stays: it tells one provider's trouble from another's.
		local := (hostChar | localSign).skipBack(s, at, start)
		if byteAt(s, local-1) == '\'' && letter.at(s, local-2) {
			local = hostChar.skipBack(s, local-1, local-maxKeyBytes) // o'brien
		}
		if byteAt(s, local-1) == '\\' && strings.IndexByte("nrt", s[local]) >= 0 {
			local++
		}
		if s[local:at] != "git" {
			sc.hide(local, at)
		}
	}
}

// passwordBefore finds the start of the password in the word s[start:at], for
// user:password@host and Oracle's user/password@host.
func passwordBefore(s string, start, at int, host string) (int, bool) {
	word, afterHost := s[start:at], byteAt(s, at+1+len(host))
	colon := strings.IndexByte(word, ':')
	if afterHost == '(' && host != "" { // MySQL: tcp(…), unix(…)
		if colon >= 0 {
			return start + colon + 1, true
		}
		// The password may have spaces or quotes in it.
		for i := start - 1; i > max(0, start-maxKeyBytes) && !newline.has(s[i]); i-- {
			if s[i] == ':' && alnum.has(s[i-1]) && !blank.at(s, i+1) && !quoteAt(s, i+1) && !isPort(s, i+1) {
				return i + 1, true
			}
		}
		return 0, false
	}
	if at+1 == len(s) || space.at(s, at+1) || strings.Contains(word, "://") {
		return 0, false
	}
	if _, login, ok := strings.Cut(word, ":thin:"); ok {
		slash := strings.IndexByte(login, '/')
		return at - len(login) + slash + 1, slash >= 0
	}
	if colon >= 0 {
		next := start + colon + 1
		isPath := s[next] == '/' || s[next] == '\\' || isPort(s, next) && (dot.in(word[:colon]) || s[digit.skip(s, next)] == '/')
		return next, !isPath
	}
	user, password, ok := strings.Cut(word[strings.IndexByte(word, '=')+1:], "/")
	isService := afterHost == ':' && digit.at(s, at+2+len(host)) || host == "" || upper.all(host) ||
		strings.HasSuffix(s[:start], "sqlplus ")
	return at - len(password), ok && isService && user != "" && tokenChar.all(user) && !strings.Contains(password, "/")
}

// isVersion recognises what follows '@' in a module, package or image name.
func isVersion(host string) bool {
	number := strings.TrimPrefix(host, "v")
	major := digit.skip(number, 0)
	if major == 0 {
		return host == "latest" || host == "sha256" || host == "sha512"
	}
	isIPv4 := len(number) == len(host) && strings.Count(host, ".") == 3
	return !isIPv4 && !isMailDomain(host) && (byteAt(number, major) == '.' || major == len(number) && number != host)
}

func isMailDomain(host string) bool {
	lastDot := strings.LastIndexByte(host, '.')
	suffix := host[lastDot+1:]
	isVersionTag := byteAt(host, 0) == 'v' && digit.at(host, 1) && digit.at(host, dot.until(host, 0)+1)
	return lastDot > 0 && len(suffix) >= 2 && !isVersionTag && !notDomains.has(suffix) &&
		((letter | nonASCII).all(suffix) || strings.HasPrefix(suffix, "xn--"))
}
