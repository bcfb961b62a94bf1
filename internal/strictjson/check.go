package strictjson

import (
	"fmt"
	"reflect"
)

// A checker walks a document beside a shape and collects its problems. What it
// finds in a malformed document means nothing, and is dropped.
type checker struct {
	cursor
	path     []step
	problems []Problem
	err      error // a mistake of the programmer's

	// Each open object owns the top of one of these, so small ones allocate nothing.
	givenFields []bool
	givenKeys   []string
}

func (c *checker) report(code, message string) {
	if len(c.problems) == maxProblems {
		c.stop()
		return
	}
	c.problems = append(c.problems, Problem{Path: formatPath(c.path), Code: code, Message: message})
}

// reject reports the next value and skips it.
func (c *checker) reject(code, message string) {
	c.take()
	c.report(code, message)
}

func (c *checker) fail(err error) {
	c.err = err
	c.stop()
}

func (c *checker) enter(s step) { c.path = append(c.path, s) }
func (c *checker) leave()       { c.path = c.path[:len(c.path)-1] }

// value consumes and checks one value. held is what the target has in that place
// now, if anything: an interface that holds a pointer is decoded through it.
func (c *checker) value(s *shape, held reflect.Value) {
	first := c.peek()
	if first == 'n' {
		c.null(s)
		return
	}
	if want, ok := s.accepts(first); !ok {
		c.reject(codeWrongType, "Must be "+want+".")
		return
	}
	switch {
	case s.form == formPointer:
		c.value(s.elem, reflect.Indirect(held))
	case s.form == formInterface:
		c.dynamic(s, held)
	case s.form == formCustom:
		c.custom(s, c.take())
	case s.form == formStruct:
		c.structure(s, held)
	case s.form == formMap:
		c.mapping(s)
	case first == '[':
		c.list(s, held)
	case first == '"':
		c.text(s, c.take())
	case startsNumber(first):
		c.number(s, c.take())
	default:
		c.take()
	}
}

func (c *checker) null(s *shape) {
	if s.form == formQuoted {
		s = s.elem
	}
	c.take()
	holds := s.holdsNull()
	if s.form == formCustom {
		_, holds = probe(s.typ, "null")
	}
	if !holds {
		c.report(codeNull, "Must not be null.")
	}
}

// The shapes of what encoding/json puts in an empty interface.
var (
	anyValue  = &shape{form: formInterface, typ: reflect.TypeFor[any]()}
	anyString = &shape{form: formString, typ: reflect.TypeFor[string]()}
	anyNumber = &shape{form: formFloat, typ: reflect.TypeFor[float64]()}
	anyArray  = &shape{form: formList, typ: reflect.TypeFor[[]any](), elem: anyValue}
	anyObject = &shape{form: formMap, typ: reflect.TypeFor[map[string]any](), key: anyString, elem: anyValue}
)

// dynamic checks a value bound for an interface.
func (c *checker) dynamic(s *shape, held reflect.Value) {
	if pointer, ok := heldPointer(held); ok {
		behind, err := shapeBehind(pointer.Type())
		if err != nil {
			c.fail(err)
			return
		}
		c.value(behind, pointer.Elem())
		return
	}
	switch first := c.peek(); {
	case s != anyValue && s.typ.NumMethod() > 0:
		c.fail(fmt.Errorf("strictjson: cannot decode into a %v that holds no pointer", s.typ))
	case first == '{':
		c.mapping(anyObject)
	case first == '[':
		c.list(anyArray, reflect.Value{})
	case first == '"':
		c.text(anyString, c.take())
	case startsNumber(first):
		c.number(anyNumber, c.take())
	default:
		c.take()
	}
}

// heldPointer returns the pointer in an interface, unless it is nil or leads
// straight back to that interface.
func heldPointer(held reflect.Value) (reflect.Value, bool) {
	if !held.IsValid() {
		return held, false
	}
	p := held.Elem()
	return p, p.Kind() == reflect.Pointer && !p.IsNil() && !p.Equal(held.Addr())
}
