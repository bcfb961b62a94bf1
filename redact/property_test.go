package redact

import (
	"fmt"
	"math/rand"
	"strconv"
	"strings"
	"testing"
	"testing/quick"
)

// fragments are the pieces of syntax that start, continue or end some rule.
var fragments = []string{
	"a", "1", " ", "\n", ":", "=", "@", "?", "&", ";", ",", "+", "-", "/", ".", `\`, `"`, "'", "[", "]", "{", "}", "(", ">", "%",
	"://", "a://", "a://a:", "a://a:1/", "a:b@", "a:b/@", `?a="`, "@tcp(", "a@b.cc ", "?a=", "&a=", "?a", "%3D", "%25", `\n`, `\"`, `\u0026`,
	"key=", "key:[", "key ", "token: ", "token=", `token="`, "token=[", "password ", "password=a ", "password: |\n", "auth={",
	"Authorization: Basic ", "Cookie: a=b; ", `a="`, "Bearer ", "<secret>", "</", "value:", " --token ", " -u ", "mysql -p",
	"IDENTIFIED BY ", "4111 ", "4111111111111111", "+1 ", "12345:", "eyJ", "sk-", "AKIA", "BEGIN PRIVATE KEY-", "---END ",
	`""`, `token"":""a`, "a=b&", "password=a,b=", "password is ", "SET token=:a ", "AUTH a ", "SETUSER >", "vault login ", "password for ", "a://a:b@c ",
	"args beginning with: '", "form-data; name=\"token\"\n\n",
	`invalid port "`, "[]string{", "interface {}{", "é", "\xff", mask, random36,
}

func quickCheck(t *testing.T, property func(r *rand.Rand) bool) {
	t.Helper()
	config := &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(1))}
	if err := quick.Check(func(seed int64) bool { return property(rand.New(rand.NewSource(seed))) }, config); err != nil {
		t.Error(err)
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.Intn(len(from))] }

func randomText(r *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[r.Intn(len(alphabet))]
	}
	return string(text)
}

func TestPlantedSecretsVanishAndIDsStay(t *testing.T) {
	const base62 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	quickCheck(t, func(r *rand.Rand) bool {
		hex := func(n int) string { return randomText(r, "0123456789abcdef", n) }
		id := pick(r, hex(8)+"-"+hex(4)+"-"+hex(4)+"-"+hex(4)+"-"+hex(12), "f"+hex(31), strconv.FormatInt(1.7e12+r.Int63n(1e11), 10))
		left, right := randomText(r, base62, 7)+"7", "7"+randomText(r, base62, 7)
		planted := left + randomText(r, `!#$%&'()*+,-./:;<=>?@[]^_{|}~`, r.Intn(2)) + right
		leak := fmt.Sprintf(pick(r,
			"postgres://app:%s@db:5432/shop", "root:%s@tcp(db:3306)/shop", "host=db password=%s user=app",
			"Server=db;Password=%s;User Id=sa", `{"apiKey":%q}`, "{User:ann Secret:%s}", "Authorization: Bearer %s",
			"map[Cookie:[sid=%s]]", "--password %s", "https://h/p?x=%s", "client_secret: %s"), planted)
		for range r.Intn(3) {
			leak = strconv.Quote(leak)
		}
		text := "order " + id + ": " + leak + ": failed for " + id
		got := Text(text)
		ok := !strings.Contains(got, left) && !strings.Contains(got, right) && strings.Count(got, id) == 2
		if !ok {
			t.Logf("\n  in %s\n out %s", text, got)
		}
		return ok
	})
}

func TestTextIsIdempotent(t *testing.T) {
	quickCheck(t, func(r *rand.Rand) bool {
		var text strings.Builder
		for range r.Intn(20) {
			text.WriteString(pick(r, fragments...))
		}
		once := Text(text.String())
		return Text(once) == once
	})
}

func TestLongHostileTextIsRedactedToItsEnd(t *testing.T) {
	for _, fragment := range fragments {
		got := Text(strings.Repeat(fragment, 8<<10/len(fragment)) + "\n" + jwt)
		if strings.Contains(got, jwt) {
			t.Errorf("a token survived after many %q", fragment)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, cases := range leaks {
		for _, marked := range cases {
			f.Add(unmark.Replace(marked))
		}
	}
	for _, text := range clean {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		once := Text(text)
		if twice := Text(once); twice != once {
			t.Errorf("not idempotent: %q, then %q", once, twice)
		}
		if once != text && !strings.Contains(once, mask) {
			t.Errorf("changed to %q without a mask", once)
		}
	})
}
