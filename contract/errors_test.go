package contract_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/staunch/staunch/contract"
	"github.com/staunch/staunch/fault"
)

var everything = contract.Errors[Store]{"Put": {ErrNotFound, fs.ErrExist, contract.Type[*QuotaError]()}}

// manyError answers Is for any of its parts, as some libraries' multi-errors do.
type manyError []error

func (manyError) Error() string          { return "many" }
func (m manyError) Unwrap() []error      { return m }
func (m manyError) Is(target error) bool { return errors.Is(errors.Join(m...), target) }

type loopError struct{}

func (loopError) Error() string   { return "loop" }
func (l loopError) Unwrap() error { return l }

func TestOnlyDeclaredErrorsPass(t *testing.T) {
	for name, c := range map[string]struct {
		err     error
		allowed bool
	}{
		"nil":                    {nil, true},
		"sentinel":               {ErrNotFound, true},
		"wrapped and marked":     {fault.Transient(fmt.Errorf("load: %w", ErrNotFound)), true},
		"by its Is method":       {syscall.EEXIST, true},
		"type with a cause":      {&QuotaError{io.EOF}, true},
		"type around a join":     {&QuotaError{errors.Join(ErrNotFound, io.EOF)}, true},
		"translation":            {fmt.Errorf("%w: %w", ErrNotFound, io.EOF), true},
		"context":                {errors.Join(context.Canceled, context.DeadlineExceeded), true},
		"declared parts":         {manyError{ErrNotFound, nil, &QuotaError{}}, true},
		"undeclared":             {io.EOF, false},
		"chain cut":              {errors.New(ErrNotFound.Error()), false},
		"undeclared part":        {fmt.Errorf("put: %w", errors.Join(ErrNotFound, io.EOF)), false},
		"hidden by Is":           {manyError{ErrNotFound, io.EOF}, false},
		"hidden by context":      {errors.Join(context.Canceled, io.EOF), false},
		"listed clean-up":        {fmt.Errorf("%w; rollback: %w", ErrNotFound, io.EOF), false},
		"undeclared translation": {fmt.Errorf("%w: %w", io.ErrClosedPipe, io.EOF), false},
		"no parts":               {manyError{}, false},
		"cycle":                  {loopError{}, false},
	} {
		var returned error
		v, broke := panicOf(func() { returned = everything.Enforce("Put", c.err) }).(*contract.ViolationError)
		if broke == c.allowed || c.allowed && fmt.Sprint(returned) != fmt.Sprint(c.err) {
			t.Errorf("%s: returned %v, violation %v", name, returned, v)
		}
		if broke && (!strings.Contains(v.Condition, "Store.Put returned") || !strings.Contains(v.Place, t.Name())) {
			t.Errorf("%s: %v", name, v)
		}
	}
}

type wider interface {
	Store
	io.Closer
	Len() int
	Reset()
}

func TestVerifyReportsEveryProblem(t *testing.T) {
	declared := contract.Errors[wider]{"Get": {ErrNotFound}, "Put": nil, "Len": nil}
	returning := func(err error) func(wider) error { return func(wider) error { return err } }
	err := declared.Verify(nil, []contract.Case[wider]{
		{Method: "Get", Want: ErrNotFound, Call: returning(fmt.Errorf("get: %w", ErrNotFound))},
		{Method: "Get", Call: returning(nil)},
		{Method: "Get", Want: ErrNotFound, Call: returning(io.EOF)},
		{Method: "Get", Want: contract.Type[*QuotaError](), Call: returning(nil)},
		{Method: "Get", Call: returning(ErrNotFound)},
		{Method: "Gte", Call: returning(nil)},
		{Method: "Get"},
	}...)
	want := `Close is not declared
Put has no case
Len is declared, but is not a method that returns an error
Get returned an error that it does not declare: EOF
Get returned <nil> in case 4; want an error of type *contract_test.QuotaError
Get returned not found in case 5; want <nil>
Gte in case 6 must be a method that returns an error, with a Call
Get in case 7 must be a method that returns an error, with a Call`
	if got := strings.ReplaceAll(fmt.Sprint(err), "contract_test.wider.", ""); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
