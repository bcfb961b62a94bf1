package surfaces_test

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/staunch/staunch/internal/testkit"
)

// tap records every byte that a client reads from its one connection.
type tap struct{ received testkit.Log }

func (p *tap) dial(ctx context.Context, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return tappedConn{conn, io.TeeReader(conn, &p.received)}, nil
}

type tappedConn struct {
	net.Conn
	tee io.Reader
}

func (c tappedConn) Read(p []byte) (int, error) { return c.tee.Read(p) }

func (p *tap) raw() string { return p.received.String() }

// http2 returns the bytes, and then what HPACK, percent-encoding, base64 and the
// borders of frames would hide from a search.
func (p *tap) http2(t *testing.T) string {
	t.Helper()
	raw := p.raw()
	framer := http2.NewFramer(nil, strings.NewReader(raw))
	framer.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	var headers, data strings.Builder
	for {
		frame, err := framer.ReadFrame()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return raw + headers.String() + data.String()
		}
		check(t, err)
		switch frame := frame.(type) {
		case *http2.DataFrame:
			data.Write(frame.Data())
		case *http2.MetaHeadersFrame:
			for _, field := range frame.Fields {
				headers.WriteString(field.Name + ": " + decode(t, field) + "\n")
			}
		}
	}
}

func decode(t *testing.T, field hpack.HeaderField) string {
	t.Helper()
	switch {
	case strings.HasSuffix(field.Name, "-bin"):
		value, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(field.Value, "="))
		check(t, err)
		return string(value)
	case field.Name == "grpc-message":
		value, err := url.PathUnescape(field.Value)
		check(t, err)
		return value
	default:
		return field.Value
	}
}
