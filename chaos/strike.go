package chaos

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// wait sits out the fault's delay, and reports false if ctx ended first.
func (f Fault) wait(ctx context.Context) bool {
	if f.delay <= 0 {
		return true
	}
	select {
	case <-time.After(f.delay):
		return true
	case <-ctx.Done():
		return false
	}
}

// strike fails as a caller sees the fault fail. It is not for a pass.
func (f Fault) strike(ctx context.Context) error {
	switch f.kind {
	case kindStatus:
		return fmt.Errorf("chaos: status %d", f.status)
	case kindHang:
		<-ctx.Done()
		return ctx.Err()
	case kindRefuse:
		return &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	case kindReset:
		return connectionReset("read")
	case kindCut:
		return io.ErrUnexpectedEOF
	case kindPanic:
		panic(f.panicValue)
	default:
		return f.err
	}
}

func connectionReset(op string) error {
	return &net.OpError{Op: op, Net: "tcp", Err: os.NewSyscallError(op, syscall.ECONNRESET)}
}
