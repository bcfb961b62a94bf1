package fault

import "fmt"

// PanicError is a recovered panic, the only error that carries a stack. It is a
// bug, and does not unwrap to its value even if that is an error.
type PanicError struct {
	Value any
	Stack []byte
}

// Error names a struct's fields, since redaction knows a password by its name.
func (e *PanicError) Error() string { return fmt.Sprintf("panic: %+v", e.Value) }
