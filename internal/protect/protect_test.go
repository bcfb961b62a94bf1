package protect_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/protect"
)

func TestDoneHearsOfEveryEnding(t *testing.T) {
	for want, fn := range map[string]func() error{
		"<nil>":                            func() error { return nil },
		"EOF":                              func() error { return io.EOF },
		"panic: oops":                      func() error { panic("oops") },
		"panic: runtime.Goexit was called": func() error { runtime.Goexit(); return nil },
	} {
		result := make(chan error)
		go protect.Call(fn, func(err error) { result <- err })
		err := <-result
		if fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
		if p, ok := errors.AsType[*fault.PanicError](err); ok && !bytes.Contains(p.Stack, []byte(t.Name()+".func")) {
			t.Errorf("%s: the stack misses its origin:\n%s", want, p.Stack)
		}
	}
}
