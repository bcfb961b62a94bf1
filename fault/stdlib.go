package fault

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"syscall"

	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

// applyBuiltin adds what we know of the standard library's errors to v, the
// verdict on err's cause.
//
//nolint:errorlint // the classifier walks the chain
func (w *walk) applyBuiltin(err error, v *Verdict) {
	if v.unexplained() {
		if code := w.meaning(err); code != "" {
			v.translate(w.builtin(code))
		}
	}
	switch e := err.(type) {
	case *net.OpError:
		if e.Op == "dial" || e.Op == "proxyconnect" {
			v.Effect = CallNotApplied
		}
	case *net.DNSError, *tls.CertificateVerificationError:
		v.Effect = CallNotApplied
	}
}

func (w *walk) meaning(err error) mark.Code {
	if code := w.contextMeaning(err); code != "" {
		return code
	}
	code := libraryMeaning(err)
	if code == mark.NetworkFailure || code == mark.Timeout {
		// Ending a context breaks the sockets that were used under it.
		if ended := w.whyEnded(); ended != "" {
			return ended
		}
	}
	return code
}

func (w *walk) contextMeaning(err error) mark.Code {
	var alive mark.Code
	switch {
	case standsFor(err, context.Canceled):
		alive = mark.Internal // nobody above us left, so our own code cancelled too soon
	case standsFor(err, context.DeadlineExceeded):
		alive = mark.Timeout
	default:
		// net/http returns a context's cause in place of its error.
		if !mark.Same(err, context.Cause(w.ctx)) {
			return ""
		}
	}
	if ended := w.whyEnded(); ended != "" {
		return ended
	}
	return alive
}

// whyEnded says what the end of the context means, or "" if it is alive.
func (w *walk) whyEnded() mark.Code {
	err := scope.Ended(w.ctx)
	if err == nil {
		return ""
	}
	// Staunch gives a cause when it ends a context itself.
	if code, ok := errors.AsType[mark.Code](context.Cause(w.ctx)); ok {
		return code
	}
	if errors.Is(err, context.DeadlineExceeded) && !scope.HasRemoteDeadline(w.ctx) {
		return mark.Timeout
	}
	return mark.Cancelled
}

//nolint:errorlint // the classifier walks the chain
func libraryMeaning(err error) mark.Code {
	switch e := err.(type) {
	case *tls.CertificateVerificationError, tls.RecordHeaderError, tls.AlertError,
		x509.UnknownAuthorityError, x509.CertificateInvalidError, x509.HostnameError:
		return mark.TLSFailure
	case *net.DNSError:
		return networkMeaning(e)
	case *net.OpError:
		switch e.Err.(type) {
		case *net.AddrError, net.UnknownNetworkError: // our own configuration
			return ""
		}
		switch e.Op {
		case "listen": // likewise
			return ""
		case "remote error", "local error": // how crypto/tls reports an alert
			return mark.TLSFailure
		}
		return networkMeaning(e)
	case *url.Error:
		// Without these it is a bad URL or redirect, which is our mistake.
		if e.Timeout() || mark.Find(e.Err, isEOF) {
			return networkMeaning(e)
		}
	case *http.MaxBytesError:
		return mark.RequestTooLarge
	case syscall.Errno:
		switch e {
		case syscall.ECONNRESET, syscall.ECONNREFUSED, syscall.ECONNABORTED, syscall.EPIPE, syscall.EHOSTUNREACH, syscall.ENETUNREACH:
			return mark.NetworkFailure
		case syscall.ETIMEDOUT:
			return mark.Timeout
		}
		return "" // some match ErrUnsupported, but a failed system call is no outcome
	}
	switch {
	case err == http.ErrSchemeMismatch:
		return mark.TLSFailure
	case err == os.ErrDeadlineExceeded, err == http.ErrHandlerTimeout:
		return mark.Timeout
	case standsFor(err, errors.ErrUnsupported):
		return mark.Unimplemented
	}
	return ""
}

func isEOF(err error) bool { return isItself(err, io.EOF) || isItself(err, io.ErrUnexpectedEOF) }

func networkMeaning(err net.Error) mark.Code {
	if err.Timeout() {
		return mark.Timeout
	}
	return mark.NetworkFailure
}
