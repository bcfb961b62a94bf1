package redact

const (
	cardGroupDigits = 4
	minCardDigits   = 13
	maxCardDigits   = 19
)

// issuers holds the ranges of the first four digits of card numbers, and their
// lengths. One number in ten passes the Luhn check, so alone it would mask ids.
var issuers = []struct{ from, to, minDigits, maxDigits int }{
	{2200, 2204, 16, 16}, // Mir
	{2221, 2720, 16, 16}, // Mastercard
	{3000, 3059, 14, 14}, // Diners Club
	{3056, 3056, 16, 16},
	{3400, 3499, 15, 15}, // American Express
	{3528, 3589, 16, 16}, // JCB
	{3600, 3699, 14, 14}, // Diners Club
	{3700, 3799, 15, 15}, // American Express
	{3800, 3999, 14, 14}, // Diners Club
	{4000, 4999, 13, 13}, // Visa
	{4000, 4999, 16, 16},
	{4000, 4999, 19, 19},
	{5000, 5899, 16, 16}, // Mastercard, Maestro
	{6011, 6011, 16, 19}, // Discover
	{6200, 6299, 16, 19}, // UnionPay
	{6300, 6799, 16, 16}, // Discover, Maestro
}

// card masks a card number that starts at start, whole or in groups.
func (sc *scanner) card(start int) {
	s := sc.s
	if s[start] < '2' || s[start] > '6' || byteAt(s, start-1) == '.' && digit.at(s, start-2) {
		return
	}
	var buffer [maxCardDigits]byte
	digits := buffer[:0]
	for i := start; ; i++ {
		end := digit.skip(upTo(s, i, maxCardDigits), i)
		group := end - i
		if group == 0 || alnum.at(s, end) || len(digits)+group > maxCardDigits {
			return
		}
		digits = append(digits, s[i:end]...)
		// An expiry date or an amount may follow, so try after each group.
		isDecimal := byteAt(s, end) == '.' && digit.at(s, end+1)
		if !isDecimal && isCardNumber(digits) {
			sc.hide(start, end)
		}
		if c := byteAt(s, end); c != ' ' && c != '-' || group != cardGroupDigits && group != 6 {
			return
		}
		i = end
		if digit.skip(upTo(s, i+1, 7), i+1)-(i+1) > 6 {
			return // the last part of a UUID
		}
	}
}

func isCardNumber(digits []byte) bool {
	if len(digits) < minCardDigits {
		return false
	}
	prefix := 0
	for _, c := range digits[:cardGroupDigits] {
		prefix = prefix*10 + int(c-'0')
	}
	for _, issuer := range issuers {
		if issuer.from <= prefix && prefix <= issuer.to && issuer.minDigits <= len(digits) && len(digits) <= issuer.maxDigits {
			return passesLuhn(digits)
		}
	}
	return false
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		n := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			n = n*2%10 + n/5
		}
		sum += n
	}
	return sum%10 == 0
}

// phone handles the '+' at i, which may start an international number. The last
// two digits stay, to tell one customer's number from another's.
func (sc *scanner) phone(plus int) {
	const minDigits, maxDigits, keptDigits = 9, 15, 2
	s := sc.s
	first := digit.skip(upTo(s, plus, maxDigits+2), plus+1) - (plus + 1)
	isZone := first == 4 // +1000
	if first == 0 || isZone || s[plus+1] == '0' || (alnum|base64Sign).at(s, plus-1) && s[plus-1] != '=' {
		return
	}
	digits, dots, end := 0, 0, plus+1
	for i := end; ; {
		next := digit.skip(upTo(s, i, maxDigits+1), i)
		if next == i || digits+next-i > maxDigits || alnum.at(s, next) {
			break
		}
		if s[i-1] == '.' {
			dots++
		}
		digits, end = digits+next-i, next
		if digits == first && digits >= minDigits {
			break // written without separators, so whatever follows is something else
		}
		for i = next; i < next+2 && isPhoneSeparator(byteAt(s, i)); {
			i++
		}
	}
	if digits >= minDigits && dots != 1 { // one dot makes a decimal
		sc.hide(plus+1, digit.skipBack(s, end, end-keptDigits))
	}
}

func isPhoneSeparator(c byte) bool { return c == ' ' || c == '-' || c == '.' || c == '(' || c == ')' }
