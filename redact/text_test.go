package redact

import (
	"strings"
	"testing"
)

// In these tables «…» marks exactly what must be masked; the rest must stay.
var (
	unmark = strings.NewReplacer("«", "", "»", "")

	random36 = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
	botToken = "123456789:" + "AA" + random36[:33]
	jwt      = "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0." + random36
	pemBegin = "-----BEGIN RSA " + "PRIVATE KEY-----"
	pemEnd   = "-----END RSA " + "PRIVATE KEY-----"
)

func expected(marked string) string {
	for {
		before, rest, ok := strings.Cut(marked, "«")
		if !ok {
			return marked
		}
		_, after, _ := strings.Cut(rest, "»")
		marked = before + mask + after
	}
}

var leaks = map[string][]string{
	"URLs": {
		`postgres://app:«hunter2»@db.internal:5432/shop: timeout`,
		`mongodb+srv://app:«p@ss/w0rd»@c0.example.net/shop`,
		`mongodb://app:«hunter2»@h1:27017,h2:27017/shop?replicaSet=«rs0»`,
		`amqps://guest:«two words»@mq:5671/: refused`,
		`redis://:«hunter2»@[::1]:6379/0`,
		`postgres://app@srv:«hunter2»@db.example.com/shop`,
		`postgres://app:«1234/xyz»@db/shop`,
		`postgres://app:«12345»@db/shop`,
		`postgres://app:«p%40ss»@db/shop?user=«ann@example.com»`,
		`http://proxyuser:«123/xyz»@proxy:3128 refused`,
		`https://x-access-token:«hunter2»@github.com/o/r.git`,
		`https://«hunter2»@github.com/o/r.git`,
		`https://«` + random36 + `»:@api.example.com/v1`,
		`https://ann:«hunter2»@registry.example.com/@scope/pkg`,
		`nats://«s3cr3t»@nats:4222`,
		`parse "postgres://app:«ab»": invalid port ":«ab»" after host`,
		`parse "postgres://a.b:«ab»": invalid port ":«ab»" after host`,
		`parse "postgres://app:«a%zzb»@db/x": invalid URL escape "«%zz»"`,
		`parse "postgres://app:«p@s s\"x»@db/x": net/url: invalid userinfo`,
		`{"dsn":"postgres://app:«hunter2»@db/x","owner":"«ann»@example.com"}`,
		`{"dsn":"postgres:\/\/app:«hunter2»@db\/x"}`,
		`next=postgres%3A%2F%2Fapp%3A«hunter2»%40db%2Fx`,
		`postgres://app:«ab://cd»@db/shop`,
		`postgres://app:«a@b://cd»@db/shop`,
		`postgres://app:«ab@ cd»@db/shop: timeout`,
		`postgres://app:«ab@cd ef»@db:5432/shop: timeout`,
		`postgres://app:«hunter2»@db for «ann»@example.com`,
		`nats://a:«hunter2»@h1,nats://b:«hunter3»@h2 http://h:80,http://c:«hunter4»@h3`,
		`sqlserver://sa:«Pa;ss»@db:1433?database=«shop»`,
	},
	"other connection strings": {
		`open root:«hunter2»@tcp(10.0.0.1:3306)/shop?parseTime=«true»: bad connection`,
		`root:«p@ss:w/rd»@unix(/run/mysql.sock)/shop`,
		`dsn "root:«two words»@tcp(db)/shop"`,
		`root:«hunter2»@/shop`,
		`root:«a@b/»@tcp(db)/shop`,
		`ann:«hunter2»@acct.snowflakecomputing.com:443/db`,
		`jdbc:oracle:thin:scott/«tiger»@//db:1521/ORCL`,
		`connect scott/«tiger»@db:1521/ORCL failed`,
		`jdbc:sqlserver://db:1433;user=sa;password=«p@ss;w0rd»;encrypt=true`,
		`Server=db;User Id=sa;Password=«my pass is»;Initial Catalog=shop`,
		`Driver={ODBC};UID=sa;PWD=«{a;b c}»;Server=db`,
		`AccountName=shop;AccountKey=«YWJj+/ZA==»;EndpointSuffix=core.windows.net`,
		`host=db password='«it\'s a pass»' dbname=shop`,
		`host=db password = «hunter2» dbname=shop: connection refused`,
		`host=db password=«left over» dbname=shop: missing "=" after "«over»"`,
		`cache:6379,password=«hunter2»,ssl=True`,
		`host=db password=«a,b=c» dbname=shop`,
		`password=«a,b=c;Xy7=d»,user=ann`,
		`a=1,password=«a,b=c»,colour=red`,
		`password=«:hunter2» token=«$1abc» secret=«$1,x»`,
	},
	"queries": {
		`Get "https://api.example.com/v1?q=«a b»&sig=«x%2By»": EOF`,
		`Get "https://api.example.com/v1?q=«a b»": EOF`,
		`GET /cb?code=«abc»&state=«x&y» HTTP/1.1`,
		`/x?flag&a[b]=«1»&amp;c=«2»`,
		`{"url":"/x?a=«1»\u0026b=«2»"}`,
		`/x?password='«a b»'`,
		`https://example.com/reset?«` + random36 + `»`,
		`https://example.com/#access_token=«abc»&expires_in=«3600»`,
		`grant_type=«password»&client_secret=«abc»&scope=«all»`,
		`grant_type=«authorization_code»&code=«abc»&redirect_uri=«x»`,
		`POST /x?a=«1» sent "code=«YWJj==»&user[name]=«ann»": refused`,
	},
	"headers": {
		"Authorization: Bearer «abc.def»\r\nAccept: */*",
		`authorization: basic «dXNlcjpwYXNz» rejected`,
		`Authorization: Bearer «secret»`,
		`Authorization: Token "«abc»"`,
		`Proxy-Authorization: «Custom abc123xyz»`,
		`Authorization: Digest «username="ann", response="6629fa"» failed`,
		`Authorization: AWS4-HMAC-SHA256 «Credential=A/b, SignedHeaders=host;date, Signature=fe5f»`,
		`map[Accept:[*/*] Authorization:«[Bearer abc]» X-Api-Key:«[abc]» X-Request-Id:[r1]]`,
		`http.Header{"Cookie":«[]string{"a=b; c=}"}», "Host":[]string{"h"}}`,
		"Cookie: «sid=abc; Secure; theme=dark»\nHost: h",
		`"GET / HTTP/1.1\r\nX-Auth-Token: «abc»\r\nHost: h\r\n"`,
		`X-Hub-Signature-256: «sha256=abc123»`,
		`sent Bearer «abcdefgh» and Basic «dXNlcjpwYXNz» upstream`,
	},
	"pairs": {
		`PaSsWoRd=«hunter2» user=ann`,
		`password: «swordfish»`,
		`password: «secret»`,
		`connect(password=b'«a b»', port=1)`,
		`login failed, password: «swordfish» for user ann`,
		`bad passphrase: «correct horse battery staple»`,
		`api key: «abc123», region: eu`,
		`Incorrect API key provided: «abc123». Try again`,
		`token=«abc123» expired; «abc123» was issued yesterday`,
		`{"user":"ann","refreshToken":"«a\"b»","pin":«1234»}`,
		`{"credentials": «{"a": "}", "b": [1]}», "id": 7}`,
		`{"auth":{"user":"ann","pass":"«x1»"}}`,
		`body "{\"password\":\"«a\\\"b»\",\"id\":1}"`,
		`"{\\\"secret\\\":\\\"«abc»\\\"}"`,
		`{"password":"«cut off»`,
		`{'api_key': '«abc»'} {:password => "«def»"} env["TOKEN"] = "«ghi»"`,
		`{User:ann Password:«two words» Host:db}`,
		`&{Token: Secret:«abc»}`,
		`main.C{APIKey:"«abc»", Secret:«[]uint8{0x1, 0x2}», Port:1}`,
		`C{Credentials:«map[string]interface {}{"a":"b"}», Port:1}`,
		`[{"name":"DB_PASSWORD","value":"«abc»"},{"name":"HOST","value":"db"}]`,
		`<wsse:Password>«a<b»</wsse:Password>`,
		"db:\n  password: «|\n    one\n    two»\n  host: db",
		"PGPASSWORD=«a b»\nMAILGUN_KEY=«abc»\nSECRET_KEY_BASE=«def»\nDB_PASSWORD_REPLICA=«ghi»\nHOME=/root",
		`key=«` + random36 + `» stripe_token_eu=«` + random36 + `x»`,
		`password_hash=«$2a$10$abc» session_id=«abc»`,
		`password%3D«hunter2»%26user%3D«ann»`,
		`ALTER USER ann WITH PASSWORD '«it''s»'`,
		`CREATE USER a IDENTIFIED WITH plugin BY '«abc»'`,
		`machine h login ann password «hunter2»`,
		`the token is «` + random36 + `», said the server`,
	},
	"mentions": {
		`net/http: invalid header field value "«a\"b\n»" for key X-Api-Key`,
		`invalid value "«abc»" for flag -password: parse error`,
		`invalid argument "«abc»" for "--token" flag`,
		`assigning DB_PASSWORD to Password: converting '«abc»' to type int`,
		`Duplicate entry '«abc»' for key 'users.token'; Key (api_key)=«(abc)» already exists`,
		`invalid token "«abcdefg»"; invalid token: «hijklmn» not found`,
		`password for ann: «hunter2»`,
		`[('x-api-key', '«abc»')] &quot;secret&quot;:&quot;«def»&quot;`,
		"ENV API_KEY «abc123»\nrequirepass «swordfish»\nAUTH «hunter222»",
	},
	"sentences": {
		`the password is «swordfish»`,
		`my password was «Swordfish», and the passphrase is «tiger» for now`,
	},
	"CSV": {
		`7,"{""user"":""ann"",""password"":""«a\""b»"",""token"":"""",""id"":1}",ok`,
		`7,"password=""«!a b»"" host=db",ok`,
		`password="«ab""cd»" host=db`,
	},
	"lists": {
		`[["Authorization","«Bearer abc»"],["Accept","*/*"]] []any{"user", "ann", "password", "«hunter2»"}`,
	},
	"protocols": {
		`ERR unknown command 'AUTH', with args beginning with: '«swordfish»' `,
		"ERR unknown command `HELLO`, with args beginning with: `«3»`, `«auth»`, `«ann»`, `«swordfish»`, ",
		"Content-Disposition: form-data; name=\"password\"\r\n\r\n«two words»\r\n--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\nb",
		`"Content-Disposition: form-data; name=\"otp\"\r\nContent-Type: text/plain\r\n\r\n«123456»\r\n--b--"`,
		"form-data; name=\"token\"\n\n«cut off»",
	},
	"command lines": {
		`curl -uann:«hunter2» https://example.com`,
		`curl -u ann:«hunter2» -H 'X-Api-Key: «abc»' -b '«a=b»' https://example.com`,
		`curl --user "ann:«two words»" https://example.com`,
		`app --password «hunter2» --token=«abc» -api-key "«a b»" --port 80`,
		`["app","--client-secret","«abc»","--port","80"]`,
		`mysql -h db -uroot -p«hunter2» shop`,
		`redis-cli -h cache -a «hunter2» ping`,
		`docker login -u ann -p «hunter2» registry`,
		`java -Ddb.password=«hunter2» -jar app.jar`,
	},
	"token shapes": {
		`saw «` + jwt + `».`,
		`saw «` + botToken + `» here`,
		`saw «AK` + `IAABCDEFGH23456789» here`,
		`saw «gh` + `p_` + random36 + `» and «github_` + `pat_11` + random36 + `»`,
		`saw «xo` + `xb-1234-5678-` + random36 + `»`,
		`saw «sk_` + `live_` + random36 + `», «AI` + `za` + random36 + `», «sk-` + `proj-` + random36 + `»`,
		`"line\n«gh` + `p_` + random36 + `»"`,
		`Post "https://hooks.slack.com/` + `services/«T0/B0/` + random36 + `»": EOF`,
		`https://x.webhook.office.com/` + `webhookb2/«a@b/IncomingWebhook/c»`,
		"load " + pemBegin + "«\nMIIE\nabc=\n»" + pemEnd + ": bad",
		"load " + pemBegin + "«\nMIIE cut off»",
	},
	"personal data": {
		`card «4111111111111111» declined`,
		`«4111 1111 1111 1111» 12/29, «5555-5555-5555-4444», «3782 822463 10005»`,
		`to «ann.lee+x»@example.co.uk, <«o'brien»@example.com>, «юля»@пример.укр`,
		`Key (email)=(«ann»@example.com) already exists`,
		`{Email:«ann»@example.com} "a\n«bob»@example.com"`,
		`call +«141555526»71 or +«44 (20) 7946 09»58 now`,
	},
}

var clean = []string{
	``,
	`order 7f3c2a9e-1b4d-4c8a-9e2f-0a1b2c3d4e5f trace 4bf92f3577b34da6a3ce929d0e0e4736 at 1767225600000`,
	`2026-01-02T15:04:05.123+02:00 2026-01-02 15:04:05 +1000 2026 m=+12345.678901234 20260102150405`,
	`41111111-1111-1111-1111-111111111111 4111111111111112 0.4111111111111111 1767225600:7f3c2a9e-1b4d-4c8a-9e2f-0a1b2c3d4e5f`,
	"goroutine 1 [running]:\nx/auth.(*Token).Get(0xc000012345, {0x1, 0x2})\n\t/go/pkg/mod/x@v1.2.3/token.go:42 +0x1d\n\tC:/go/y@v0.0.0-20240101-abcdef/secret.go:7 +0x2",
	`token expired; password authentication failed for user "ann"; duplicate key value`,
	`refresh token: context canceled`,
	`check password: connection refused`,
	`get token: EOF`,
	`get token: 401 Unauthorized`,
	`get token: oauth2: cannot fetch token: invalid_grant`,
	`fetch token: Post "https://auth.example.com:8443/oauth/token": dial tcp auth:8443: i/o timeout`,
	`load secret: AccessDeniedException: not allowed`,
	`load secret: /run/secrets/db: permission denied`,
	`open /run/secrets/token: no such file or directory`,
	`check password: crypto/bcrypt: hashedPassword is not the hash of the given password`,
	`verify token: kid missing`,
	`verify token: parsing claims`,
	`auth: user not found`,
	`get credentials: NoCredentialProviders: no valid providers in chain`,
	`create session: pool is full; get token: 503; auth=ok`,
	`reset password: mailbox quota exceeded`,
	`load secret: name=db; API_KEY not set; missing Bearer prefix`,
	`check authorization: permission denied`,
	`authorization: bearer token missing`,
	`read cookie: http: named cookie not present`,
	`column "password": not found`,
	`UPDATE users SET password=$1 WHERE id=$2`,
	`UPDATE users SET password=?,token=? WHERE id=? AND secret = $12::text`,
	`update users set name=:name, password=:password where api_key = @key`,
	`UPDATE users SET password=@p1, token=EXCLUDED.token`,
	`password is required; password is too short; password is mandatory; password is shorter than 8 bytes`,
	`the password is correct. The password was changed. password is case-sensitive, password is unacceptable`,
	`missing fields ["password","email"]; a=1&&b=2; R&D=costly; bad args given`,
	"form-data; name=\"password\"\r\n\r\n\r\n--b--",
	`Access denied for user 'root'@'localhost' (using password: YES)`,
	`secret "db-creds" not found; unexpected token: "}"; missing "password=" in line`,
	`idempotency_key=` + random36 + ` token_count=5 max_tokens=100 request_id=` + random36 + ` code=not_found`,
	`key=user:42:profile key=7f3c2a9e-1b4d-4c8a-9e2f-0a1b2c3d4e5f password_file=/run/pw bypass=1 author=ann`,
	`{"password":null,"token":"","has_secret":true,"secrets":[],"token_type":"Bearer"} password= host=db password=***`,
	`http://localhost:8080/a/b https://[::1]:443/x ssh://git@host:22/r git@github.com:o/r.git postgres://app@db:5432/x`,
	`https://registry.example.com:443/@scope/pkg http://svc:8080/@ann oci://r:5000/app@sha256:ab12 nginx:1.25@sha256:ab12`,
	`lodash@4.17.21 actions/checkout@v4 x@latest icon@2x.png root@10.0.0.1 jdbc:oracle:thin:@db:1521`,
	`read tcp 10.0.0.1:5432->10.0.0.2:51234: connection reset by peer`,
	`arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db`,
	`flag --password is required; usage: --token <token>; ssh -p 22 h; docker run -u 1000:1000 -p 80:80 mysql`,
	`WWW-Authenticate: Bearer realm="api"; basic auth failed; sk-learn-model-registry-service`,
	"PWD=/home/app\n--- PASS: TestX (0.00s)\nwhat? a & b; 100% done; /a%20b/c\\n",
	"-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
}

func TestTextMasksSecretsAndNothingElse(t *testing.T) {
	for group, cases := range leaks {
		t.Run(group, func(t *testing.T) {
			for _, marked := range cases {
				if got, want := Text(unmark.Replace(marked)), expected(marked); got != want {
					t.Errorf("\n got %s\nwant %s", got, want)
				}
			}
		})
	}
}

// fewestAllocs takes the best of many runs, because under the race detector a
// sync.Pool drops buffers at random.
func fewestAllocs(f func()) float64 {
	fewest := testing.AllocsPerRun(1, f)
	for try := 0; try < 100 && fewest > 0; try++ {
		fewest = min(fewest, testing.AllocsPerRun(1, f))
	}
	return fewest
}

func TestTextKeepsCleanTextWithoutAllocating(t *testing.T) {
	for _, text := range clean {
		if got := Text(text); got != text {
			t.Errorf("\n got %s\nwant %s", got, text)
		} else if allocs := fewestAllocs(func() { Text(text) }); allocs != 0 {
			t.Errorf("%v allocations for %s", allocs, text)
		}
	}
}
