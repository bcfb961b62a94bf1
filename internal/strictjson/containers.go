package strictjson

import (
	"fmt"
	"reflect"
	"slices"
)

const duplicateMessage = "Must not be given more than once."

func (c *checker) list(s *shape, held reflect.Value) {
	if held.Kind() == reflect.Slice && held.Cap() > held.Len() {
		held = held.Slice(0, held.Cap()) // encoding/json reuses the spare elements too
	}
	c.accept('[')
	count := 0
	for ; c.more(count, ']'); count++ {
		var item reflect.Value
		if held.IsValid() && count < held.Len() {
			item = held.Index(count)
		}
		c.enter(step{index: count})
		c.value(s.elem, item)
		c.leave()
	}
	if s.typ.Kind() == reflect.Array && count != s.typ.Len() {
		c.report(codeWrongLength, fmt.Sprintf("Must be an array of length %d.", s.typ.Len()))
	}
}

func (c *checker) structure(s *shape, held reflect.Value) {
	base := len(c.givenFields)
	c.givenFields = append(c.givenFields, make([]bool, len(s.fields.exact))...)
	c.accept('{')
	for count := 0; c.more(count, '}'); count++ {
		f := s.fields.find(unquote(c.key()))
		if f == nil {
			c.take()
			continue
		}
		c.enter(member(f.name))
		if c.givenFields[base+f.ordinal] {
			c.reject(codeDuplicate, duplicateMessage)
		} else {
			c.givenFields[base+f.ordinal] = true
			c.value(f.shape, heldField(held, f))
		}
		c.leave()
	}
	c.givenFields = c.givenFields[:base]
}

func heldField(held reflect.Value, f *field) reflect.Value {
	if held.IsValid() {
		held, _ = held.FieldByIndexErr(f.index) // behind a nil pointer, nothing is held
	}
	return held
}

func (c *checker) mapping(s *shape) {
	keys := keySet{base: len(c.givenKeys)}
	c.accept('{')
	for count := 0; c.more(count, '}'); count++ {
		literal := c.key()
		name := unquote(literal)
		c.enter(member(name))
		switch repeated, ok := c.addKey(&keys, s.key, literal, name); {
		case !ok:
			c.reject(codeInvalidKey, "This key is not valid.")
		case repeated:
			c.reject(codeDuplicate, duplicateMessage)
		default:
			c.value(s.elem, reflect.Value{})
		}
		c.leave()
	}
	c.givenKeys = c.givenKeys[:keys.base]
}

// fewKeys is how many keys are quicker to search than to hash.
const fewKeys = 16

// A keySet remembers the keys of one map, as they are after decoding: "1" and
// "01" are the same integer.
type keySet struct {
	base     int // where its first few strings start in checker.givenKeys
	strings  map[string]struct{}
	integers map[uint64]struct{}
	others   map[any]struct{}
}

// addKey reports whether the set already had the key, and whether it is valid.
func (c *checker) addKey(set *keySet, s *shape, literal, name string) (repeated, ok bool) {
	if !isUnicode(literal) {
		return false, false
	}
	switch few := c.givenKeys[set.base:]; {
	case s.form == formInteger:
		n, ok := parseInteger(s.typ, name)
		return ok && remember(&set.integers, n), ok
	case s.form == formText:
		key, ok := probe(s.typ, literal)
		return ok && remember(&set.others, key.Interface()), ok
	case slices.Contains(few, name):
		return true, true
	case len(few) < fewKeys:
		c.givenKeys = append(c.givenKeys, name)
		return false, true
	default:
		return remember(&set.strings, name), true
	}
}

func remember[K comparable](set *map[K]struct{}, key K) (repeated bool) {
	if *set == nil {
		*set = map[K]struct{}{}
	}
	before := len(*set)
	(*set)[key] = struct{}{}
	return len(*set) == before
}
