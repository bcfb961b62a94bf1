package strictjson

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"time"
)

// A form is one of the ways in which encoding/json fills a Go value.
type form uint8

const (
	formBool form = iota
	formInteger
	formFloat
	formString
	formNumber // json.Number
	formBytes  // base64, or an array of numbers
	formTime   // time.Time
	formText   // an encoding.TextUnmarshaler
	formCustom // a json.Unmarshaler
	formQuoted // a scalar inside a string, by the ",string" option
	formList   // a slice or an array
	formMap
	formStruct
	formPointer
	formInterface
)

// A shape is what a Go type asks of JSON, worked out once.
type shape struct {
	form   form
	typ    reflect.Type
	elem   *shape    // of a pointer, list, map, bytes or quoted scalar
	key    *shape    // of a map
	fields *fieldSet // of a struct
}

// accepts reports whether a value other than null may start with the byte first.
// If not, want describes the values that may.
func (s *shape) accepts(first byte) (want string, ok bool) {
	switch s.form {
	case formBool:
		return "true or false", first == 't' || first == 'f'
	case formInteger:
		return "an integer", startsNumber(first)
	case formFloat:
		return "a number", startsNumber(first)
	case formNumber:
		return "a number", startsNumber(first) || first == '"'
	case formString, formTime, formText, formQuoted:
		return "a string", first == '"'
	case formBytes:
		return "a base64 string", first == '"' || first == '['
	case formList:
		return "an array", first == '['
	case formMap, formStruct:
		return "an object", first == '{'
	default:
		return "", true
	}
}

func (s *shape) holdsNull() bool {
	switch s.typ.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Map, reflect.Slice:
		return true
	default:
		return false
	}
}

var (
	unmarshalerType     = reflect.TypeFor[json.Unmarshaler]()
	textUnmarshalerType = reflect.TypeFor[encoding.TextUnmarshaler]()

	shapes sync.Map // from a pointer's reflect.Type to the *shape behind it
)

// shapeBehind returns the shape of what a pointer type points to.
func shapeBehind(pointer reflect.Type) (*shape, error) {
	if s, ok := shapes.Load(pointer); ok {
		return s.(*shape), nil
	}
	b := builder{built: map[use]*shape{}}
	s := b.shapeOf(pointer).elem
	if b.err != nil {
		return nil, b.err
	}
	shapes.Store(pointer, s)
	return s, nil
}

// A use is a type as encoding/json meets it. The methods of a type are heeded if
// it is named, but behind a pointer they are heeded if the pointer is unnamed.
type use struct {
	typ         reflect.Type
	heedMethods bool
}

// A builder works out a whole type at once, so that an undecodable part fails
// the first request, and not only one that happens to mention it.
type builder struct {
	built map[use]*shape // ends the descent into recursive types
	err   error
}

func (b *builder) shapeOf(t reflect.Type) *shape {
	return b.build(use{t, t.Name() != ""})
}

func (b *builder) build(u use) *shape {
	if s, ok := b.built[u]; ok {
		return s
	}
	t := u.typ
	s := &shape{typ: t}
	b.built[u] = s

	switch kind := t.Kind(); {
	case u.heedMethods && t == reflect.TypeFor[time.Time]():
		s.form = formTime
	case u.heedMethods && reflect.PointerTo(t).Implements(unmarshalerType):
		s.form = formCustom
	case u.heedMethods && reflect.PointerTo(t).Implements(textUnmarshalerType):
		s.form = formText
	case t == reflect.TypeFor[json.Number]():
		s.form = formNumber
	case kind == reflect.Bool:
		s.form = formBool
	case isInteger(kind):
		s.form = formInteger
	case isFloat(kind):
		s.form = formFloat
	case kind == reflect.String:
		s.form = formString
	case kind == reflect.Interface:
		s.form = formInterface
	case kind == reflect.Pointer:
		s.form, s.elem = formPointer, b.build(use{t.Elem(), t.Name() == ""})
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		s.form, s.elem = formBytes, b.shapeOf(t.Elem())
	case kind == reflect.Slice || kind == reflect.Array:
		s.form, s.elem = formList, b.shapeOf(t.Elem())
	case kind == reflect.Map:
		s.form, s.key, s.elem = formMap, b.keyShape(t.Key()), b.shapeOf(t.Elem())
	case kind == reflect.Struct:
		s.form, s.fields = formStruct, b.fieldsOf(t)
	default:
		b.err = fmt.Errorf("strictjson: cannot decode into %v", t)
	}
	return s
}

func (b *builder) keyShape(t reflect.Type) *shape {
	switch {
	case reflect.PointerTo(t).Implements(textUnmarshalerType):
		return &shape{form: formText, typ: t}
	case isInteger(t.Kind()):
		return &shape{form: formInteger, typ: t}
	case t.Kind() != reflect.String:
		b.err = fmt.Errorf("strictjson: cannot decode a map key into %v", t)
	}
	return &shape{form: formString, typ: t}
}

func isInteger(k reflect.Kind) bool { return reflect.Int <= k && k <= reflect.Uintptr }
func isSigned(k reflect.Kind) bool  { return reflect.Int <= k && k <= reflect.Int64 }
func isFloat(k reflect.Kind) bool   { return k == reflect.Float32 || k == reflect.Float64 }
