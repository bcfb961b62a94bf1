package redact

import (
	"slices"
	"strings"
)

// A one-letter flag carries a secret only after certain commands.
var commandsByFlag = map[byte][]string{
	'p': {"mysql", "mariadb", "mongo", "sshpass", " login"},
	'P': {"sqlcmd", "bcp "},
	'a': {"redis-cli", "valkey-cli"},
	'w': {"ldap"},
	'b': {"curl"},
}

// flag handles the '-' at i, which may start a flag whose value is the next
// argument. A flag written with '=' is an ordinary pair.
func (sc *scanner) flag(i int) {
	s := sc.s
	start := joiner.skip(upTo(s, i, len("--")), i)
	if i < sc.valueEnd || !letter.at(s, start) || i > 0 && !(space|quote).has(s[i-1]) && s[i-1] != '[' {
		return
	}
	end := nameChar.skip(upTo(s, start, maxKeyBytes), start)
	name, value := s[start:end], nextArgument(s, end)

	if start == i+1 && followsCommand(s, i, s[start]) {
		if len(name) > 1 || value < 0 {
			value = start + 1 // attached: -phunter2
		}
		if byteAt(s, value) != '-' {
			sc.hideValue(secret, sc.valueAt(value))
		}
		return
	}
	if s[start] == 'u' && start == i+1 && byteAt(s, end) == ':' && strings.Contains(before(s, i, lookAhead), "curl") {
		sc.userAndPassword(start + 1)
	}
	if value < 0 || byteAt(s, value) == '-' {
		return
	}
	switch name {
	case "u", "U", "user", "proxy-user", "auth":
		if sc.userAndPassword(value) {
			return
		}
	}
	level := classifyKey(s, start, end)
	if level == public || strings.HasPrefix(name, "no-") || strings.HasPrefix(name, "ask-") {
		return
	}
	// "flag --password is required" has no value in it.
	if word := wordAt(s, value); !links.has(word) && !verdicts.has(word) && word != "flag" && byteAt(s, value) != '<' {
		sc.fieldValue(field{key: span{start, end}, level: min(level, secret), value: value})
	}
}

// nextArgument returns the start of the argument after the one that ends at i,
// in a command line or in a printed list of strings, or -1.
func nextArgument(s string, i int) int {
	if quoteAt(s, i) {
		i = skipBackslashes(s, i) + 1
		if byteAt(s, i) == ',' {
			i++
		}
		if i = blank.skip(upTo(s, i, maxPadding), i); !quoteAt(s, i) {
			return -1
		}
		return i
	}
	if !blank.at(s, i) {
		return -1
	}
	return blank.skip(upTo(s, i, maxPadding), i)
}

func followsCommand(s string, i int, flag byte) bool {
	line := before(s, i, 2*lookAhead)
	mentions := func(command string) bool { return strings.Contains(line, command) }
	if flag == 'p' && (strings.HasPrefix(s[i:], "-port") || strings.HasPrefix(s[i:], "-password") || mentions("docker run")) {
		return false
	}
	return slices.ContainsFunc(commandsByFlag[flag], mentions)
}

// userAndPassword masks the password in an argument of the form user:password.
func (sc *scanner) userAndPassword(i int) bool {
	near := upTo(sc.s, i, lookAhead)
	user := (quote | closer).skip(near, i)
	colon := user + strings.IndexByte(wordAt(near, user), ':')
	if colon < user || strings.HasPrefix(near[colon:], "://") || digit.all(near[user:colon]) && isPort(near, colon+1) {
		return false
	}
	value := sc.valueAt(i)
	sc.hideValue(password, span{min(colon+1, value.end), value.end})
	return true
}

// positionals holds the commands that take a secret with no flag before it.
var positionals = []struct {
	command   string
	afterUser bool
}{{"rabbitmqctl add_user ", true}, {"rabbitmqctl change_password ", true}, {"vault login ", false}}

// positional masks the secret argument of the command at start.
func (sc *scanner) positional(start int) {
	s := sc.s
	for _, p := range positionals {
		if start < sc.valueEnd || !strings.HasPrefix(s[start:], p.command) {
			continue
		}
		value := start + len(p.command)
		if p.afterUser {
			value = nextArgument(s, value+len(wordAt(s, value)))
		}
		if value >= 0 && (p.afterUser || isCredentialWord(wordAt(s, value))) {
			sc.hideValue(secret, sc.valueAt(value))
		}
	}
}
