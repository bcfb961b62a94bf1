package staunchhttp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/mark"
)

// maxErrorBody bounds what is read of an error response, to understand it and to
// free its connection.
const maxErrorBody = 64 << 10

// holdBody reads the start of a response's body within its attempt, and leaves
// the body readable from the beginning.
func holdBody(attempt *guard.Attempt, resp *http.Response, limit int64) ([]byte, error) {
	start, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if int64(len(start)) > limit {
		hold(attempt, resp, start)
		return start, nil
	}
	resp.Body.Close()
	body := &storedBody{end: io.EOF}
	body.content.Reset(start)
	if err != nil {
		err = networkError(attempt, err, mark.MayHaveApplied)
		body.end = err
	}
	resp.Body = body
	return start, err
}

// storedBody is a body that has been read to its end, and holds nothing open.
type storedBody struct {
	content bytes.Reader
	end     error
}

func (b *storedBody) Read(p []byte) (int, error) {
	if b.content.Len() == 0 {
		return 0, b.end
	}
	return b.content.Read(p)
}

func (*storedBody) Close() error { return nil }

// hold keeps the attempt open until the body, of which start has been read,
// ends or is closed.
func hold(attempt *guard.Attempt, resp *http.Response, start []byte) {
	if resp.Body == http.NoBody {
		return
	}
	attempt.Hold()
	body := &heldBody{source: resp.Body, start: start, attempt: attempt}
	resp.Body = body
	attempt.OnDiscard(func() { _ = body.Close() }) // or HTTP/2 never gets back the window of its unread part
	if conn, ok := body.source.(io.Writer); ok && resp.StatusCode == http.StatusSwitchingProtocols {
		resp.Body = &upgradedBody{body, conn}
		// net/http has let go of the connection. The idle timeout closes it; the
		// end of the context that dialled it does not, as WebSocket libraries
		// expect, and leaves it to the caller alone.
		context.AfterFunc(attempt, func() {
			if attempt.TimedOut() {
				body.source.Close()
			}
		})
	}
}

// usable reports whether a response can still be read, after the retries that
// might have replaced it.
func usable(resp *http.Response) bool {
	held, ok := resp.Body.(*heldBody)
	return !ok || held.attempt.Err() == nil
}

type heldBody struct {
	source  io.ReadCloser
	start   []byte
	attempt *guard.Attempt
	end     error
	closed  atomic.Bool
}

func (b *heldBody) Read(p []byte) (int, error) {
	if len(b.start) > 0 {
		n := copy(p, b.start)
		b.start = b.start[n:]
		return n, nil
	}
	if b.end != nil {
		return 0, b.end
	}
	b.attempt.Wait()
	n, err := b.source.Read(p)
	switch err {
	case nil:
		b.attempt.Progress()
	case io.EOF:
		b.attempt.Close()
		b.end = io.EOF
	default:
		b.end = b.attempt.Fail(networkError(b.attempt, err, mark.MayHaveApplied))
	}
	return n, b.end
}

func (b *heldBody) Close() error {
	// First, so that a read which this interrupts is not the dependency's fault.
	if b.attempt.Close(); b.closed.Swap(true) {
		return nil
	}
	return b.source.Close()
}

type upgradedBody struct {
	*heldBody
	conn io.Writer
}

func (b *upgradedBody) Write(p []byte) (int, error) {
	n, err := b.conn.Write(p)
	b.attempt.Progress()
	return n, err
}

// CloseWrite serves httputil.ReverseProxy, which passes a half-close on.
func (b *upgradedBody) CloseWrite() error {
	if conn, ok := b.conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return http.ErrNotSupported
}
