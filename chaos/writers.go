package chaos

import (
	"bufio"
	"net"
	"net/http"
)

// A wrapper lets [http.ResponseController] set deadlines on the real writer, but
// not take the connection, through which a handler would bypass the fault.
type wrapper struct{ http.ResponseWriter }

func (w wrapper) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (wrapper) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return nil, nil, http.ErrNotSupported
}

// A muteWriter accepts a response and sends none of it.
type muteWriter struct {
	wrapper
	header http.Header
}

func (w *muteWriter) Header() http.Header       { return w.header }
func (*muteWriter) WriteHeader(int)             {}
func (*muteWriter) Write(p []byte) (int, error) { return len(p), nil }
func (*muteWriter) Flush()                      {}

// A cutWriter sends the start of a body, and fails every write past it.
type cutWriter struct {
	wrapper
	left  int64 // negative once cut
	onCut func()
}

func (w *cutWriter) Write(p []byte) (int, error) {
	if int64(len(p)) <= w.left {
		w.left -= int64(len(p))
		return w.ResponseWriter.Write(p)
	}
	var n int
	if w.left >= 0 {
		n, _ = w.ResponseWriter.Write(p[:w.left]) // the write fails either way
		w.Flush()                                 // or the abort would drop what is buffered
		w.left = -1
		w.onCut()
	}
	return n, connectionReset("write")
}

func (w *cutWriter) Flush() {
	_ = http.NewResponseController(w.ResponseWriter).Flush() // http.Flusher reports nothing
}
