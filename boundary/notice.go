package boundary

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/staunch/staunch/fault"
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
		if logged, ok := errors.AsType[*loggedError](err); ok {
			ctx = scope.With(ctx, logged.request)
		}
		ctx = b.begin(ctx, "notice", false)
		defer b.leave()
	}
	v := Report(ctx, err)
	notice := Notice{Code: v.Code, Fields: v.Fields, Reference: RequestID(ctx)}
	notice.Message, notice.Language = b.catalog.Localize(v, languages)
	return notice
}

var referenceLabels = map[string]string{"en": "Reference", "ru": "Код обращения", "uk": "Код звернення"}

// String returns the message, the fields at fault and the reference as lines of plain text.
func (n Notice) String() string {
	if n.Message == "" {
		return ""
	}
	language, _, _ := strings.Cut(n.Language, "-")
	lines := []string{n.Message}
	for _, field := range n.Fields {
		lines = append(lines, strings.TrimPrefix(field.Path+": "+field.Message, ": "))
	}
	return strings.Join(append(lines, cmp.Or(referenceLabels[language], "ID")+": "+n.Reference), "\n")
}
