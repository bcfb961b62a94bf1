// Package protect is Staunch's one recover.
package protect

import (
	"runtime/debug"

	"github.com/staunch/staunch/fault"
)

// Call calls fn and then done, however fn ends: by returning, by a panic, or by
// runtime.Goexit, which nothing can stop.
func Call(fn func() error, done func(error)) {
	var err error
	returned := false
	defer func() {
		if !returned {
			value := recover()
			if value == nil {
				value = "runtime.Goexit was called"
			}
			err = &fault.PanicError{Value: value, Stack: debug.Stack()}
		}
		done(err)
	}()
	err = fn()
	returned = true
}
