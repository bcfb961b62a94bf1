package staunchhttp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/redact"
)

// ownAnswer is what is known of a 5xx that a handler wrote itself, as with http.Error.
type ownAnswer struct {
	// explained says that the status came of an error, or is no news.
	explained atomic.Bool
	// unlogged is the error that stands for the answer, until it is known
	// whether the request needs it as its record.
	unlogged atomic.Pointer[mark.Mark]
}

// accountForAnswer makes a handler's own 5xx the result of the request's unit of work.
func (in *inbound) accountForAnswer() {
	status := int(in.writer.status.Load())
	if status < http.StatusInternalServerError || in.own.explained.Load() {
		return
	}
	if in.server.Exempt(in.original) {
		in.own.explained.Store(true)
		return
	}
	text := fmt.Sprintf("the handler answered %d", status)
	if plain := in.writer.plain; plain != nil && plain.first != "" {
		text += ": " + plain.first
	}
	failure := &mark.Mark{Cause: errors.New(text), Code: mark.Unavailable}
	if ended := scope.Ended(in.work); ended != nil {
		// Why the context ended decides, so that a caller who left raises no alarm.
		failure = &mark.Mark{Cause: fmt.Errorf("%s: %w", text, ended)}
	} else if status != http.StatusNotImplemented {
		failure.Code = cmp.Or(statusMeanings[status].Code, failure.Code)
	}
	boundary.Report(in.work, &scope.UnloggedError{Cause: failure})
	in.own.unlogged.Store(failure)
	in.logOwnAnswer()
}

// logOwnAnswer gives the request a record if it has none. It waits for the last
// HandlerFunc, since one that middleware has timed out may yet return the reason.
func (in *inbound) logOwnAnswer() {
	if in.own.unlogged.Load() == nil || in.handlers.Load() > in.enclosingHandlers {
		return
	}
	if failure := in.own.unlogged.Swap(nil); failure != nil && !in.request.Failed.Load() && !in.own.explained.Load() {
		boundary.Report(in.work, failure)
	}
}

const (
	// maxHeldText bounds how much of a plain answer waits to be redacted.
	maxHeldText = 64 << 10
	// maxLoggedText bounds how much of it goes into the record.
	maxLoggedText = 1 << 10
)

// plainText is the body of a 5xx. It is held back until the handler returns or
// flushes, since a secret that is split between writes would not be recognised.
type plainText struct {
	held     []byte
	declared bool // as text/plain; otherwise net/http will go by its start
	first    string
}

// holdPlainText begins to hold the body, if its headers let it be changed.
func (w *writer) holdPlainText() {
	h := w.Header()
	media := mediaType(h)
	// An encoding that was there before us is applied after us.
	if (media == "text/plain" || media == "") && h["Content-Length"] == nil && slices.Equal(h["Content-Encoding"], w.encoding) {
		w.plain = &plainText{declared: media != ""}
	}
}

func (w *writer) writePlainText(p []byte) (int, error) {
	w.plain.held = append(w.plain.held, p...)
	if held := w.plain.held; len(held) > maxHeldText {
		end := bytes.LastIndexByte(held, '\n') + 1
		if len(held)-end > maxHeldText {
			end = len(held)
		}
		if err := w.sendPlainText(end); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// releasePlainText sends all that is held.
func (w *writer) releasePlainText() {
	if w.plain != nil && len(w.plain.held) > 0 {
		_ = w.sendPlainText(len(w.plain.held)) // the client has gone, as a flush would find too
	}
}

// sendPlainText sends the first n bytes that are held.
func (w *writer) sendPlainText(n int) error {
	plain := w.plain
	if plain.declared = plain.declared || strings.HasPrefix(http.DetectContentType(plain.held), "text/plain"); !plain.declared {
		w.plain = nil
		_, err := w.send(plain.held)
		return err
	}
	text := redact.Text(string(plain.held[:n]))
	plain.held = plain.held[n:]
	if plain.first == "" {
		plain.first = strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxLoggedText)], ""))
	}
	_, err := w.send([]byte(text))
	return err
}
