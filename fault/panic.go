package fault

import "fmt"

// PanicError is a recovered panic, the only error that carries a stack. It is
// always a bug, and does not unwrap to its value even if that is an error.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprint("panic: ", e.Value) }
