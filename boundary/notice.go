package boundary

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

// Notice is the public view of an error where there is no status: in a bot's
// reply, a command's output or a page.
type Notice struct {
	Code     string
	Message  string
	Language string
	Fields   fault.Fields
	// Reference finds the log record; it is the request id.
	Reference string
}

// Notice returns what a person may be told about err, in one of the given
// languages if it can, as in fault.Catalog.Localize. If no boundary has logged
// err yet it is logged now, so that the reference finds it. For nil, it returns
// the zero Notice.
func (b *Boundary) Notice(ctx context.Context, err error, languages string) Notice {
	if err == nil {
		return Notice{}
	}
	if unitOf(ctx) == nil {
		ctx = b.begin(asLogged(ctx, err), "notice", false)
		defer b.leave()
	}
	v := Report(ctx, err)
	catalog := unitOf(ctx).boundary.catalog
	notice := Notice{Code: v.Code, Fields: catalog.LocalizeFields(v.Fields, languages), Reference: RequestID(ctx)}
	notice.Message, notice.Language = catalog.Localize(v, languages)
	return notice
}

// asLogged puts ctx back as it was for the unit that logged err, if one did.
// Whether the caller had left then decides the verdict, not whether it has now.
func asLogged(ctx context.Context, err error) context.Context {
	var logged *loggedError
	if !mark.Find(err, func(err error) (ok bool) {
		logged, ok = err.(*loggedError) //nolint:errorlint // Find walks the chain
		return ok
	}) {
		return ctx
	}
	ctx = scope.With(context.WithoutCancel(ctx), logged.request)
	if logged.verdict.Class != fault.Cancelled {
		return ctx
	}
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	return ctx
}

var referenceLabels = map[string]string{"en": "Reference", "ru": "Код обращения", "uk": "Код звернення"}

// String returns the message, the fields at fault and the reference as plain
// text, one line each.
func (n Notice) String() string {
	if n.Message == "" {
		return ""
	}
	language, _, _ := strings.Cut(n.Language, "-")
	lines := []string{n.Message}
	for _, field := range n.Fields {
		lines = append(lines, strings.TrimPrefix(field.Path+": "+field.Message, ": "))
	}
	lines = append(lines, cmp.Or(referenceLabels[language], "ID")+": "+n.Reference)
	for i, line := range lines {
		lines[i] = strings.Map(inert, line)
	}
	return strings.Join(lines, "\n")
}

// inert keeps what a caller typed, which data and paths may hold, from starting
// a line of its own or steering a terminal.
func inert(r rune) rune {
	if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
		return ' '
	}
	return r
}
