package strictjson

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A field is a struct field that JSON can name.
type field struct {
	name    string
	index   []int // as for reflect.Value.FieldByIndex
	ordinal int   // its place among the struct's fields
	shape   *shape
}

// A fieldSet finds a struct's fields as encoding/json does: by exact name, or
// else the first that differs only in case.
type fieldSet struct {
	exact, folded map[string]*field
}

func (fs *fieldSet) find(name string) *field {
	if f, ok := fs.exact[name]; ok {
		return f
	}
	var buffer [64]byte
	return fs.folded[string(appendFolded(buffer[:0], name))]
}

// appendFolded replaces each letter with the lowest one that it folds to.
func appendFolded(out []byte, name string) []byte {
	for _, r := range name {
		lowest := r
		if r >= utf8.RuneSelf {
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				lowest = min(lowest, other)
			}
		} else if 'a' <= r && r <= 'z' {
			lowest -= 'a' - 'A'
		}
		out = utf8.AppendRune(out, lowest)
	}
	return out
}

func (b *builder) fieldsOf(t reflect.Type) *fieldSet {
	fs := &fieldSet{exact: map[string]*field{}, folded: map[string]*field{}}
	for i, c := range visibleFields(t) {
		if c.unsettable {
			b.err = fmt.Errorf("strictjson: cannot decode %q of %v through an embedded pointer to an unexported struct", c.name, t)
		}
		f := &field{name: c.name, index: c.index, ordinal: i, shape: b.shapeOf(c.typ)}
		if c.quoted {
			f.shape = &shape{form: formQuoted, typ: c.typ, elem: f.shape}
		}
		fs.exact[f.name] = f
		if folded := string(appendFolded(nil, f.name)); fs.folded[folded] == nil {
			fs.folded[folded] = f
		}
	}
	return fs
}

// A candidate is a field that claims a name, or an embedded struct whose fields may.
type candidate struct {
	name           string // empty for an embedded struct
	index          []int
	typ            reflect.Type
	tagged, quoted bool
	unsettable     bool // reflection cannot allocate some pointer on the way here
}

// visibleFields applies encoding/json's rules of embedding, and returns the
// survivors in the order of declaration. A name belongs to the shallowest level
// that claims it; there a tag beats no tag, and a tie hides the name altogether.
func visibleFields(t reflect.Type) []candidate {
	var visible []candidate
	settled := map[string]bool{}
	explored := map[reflect.Type]bool{}
	for level := []candidate{{typ: t}}; len(level) > 0; {
		var deeper []candidate
		claims := map[string][]candidate{}
		for _, parent := range level {
			// A struct met again claims its names again, which ties or loses, but
			// what it embeds is explored only once.
			again := explored[parent.typ]
			explored[parent.typ] = true
			for declared := range parent.typ.Fields() {
				switch c, ok := newCandidate(parent, declared); {
				case !ok || settled[c.name]:
				case c.name != "":
					claims[c.name] = append(claims[c.name], c)
				case !again:
					deeper = append(deeper, c)
				}
			}
		}
		for name, rivals := range claims {
			settled[name] = true
			if len(rivals) > 1 {
				rivals = slices.DeleteFunc(rivals, func(c candidate) bool { return !c.tagged })
			}
			if len(rivals) == 1 {
				visible = append(visible, rivals[0])
			}
		}
		level = deeper
	}
	slices.SortFunc(visible, func(a, b candidate) int { return slices.Compare(a.index, b.index) })
	return visible
}

// newCandidate reports false for a field that JSON does not see.
func newCandidate(parent candidate, f reflect.StructField) (candidate, bool) {
	target := f.Type
	if target.Kind() == reflect.Pointer && target.Name() == "" {
		target = target.Elem()
	}
	kind := target.Kind()
	embedsStruct := f.Anonymous && kind == reflect.Struct
	tag := f.Tag.Get("json")
	if tag == "-" || !f.IsExported() && !embedsStruct {
		return candidate{}, false
	}

	parts := strings.Split(tag, ",")
	quotable := kind == reflect.Bool || kind == reflect.String || isInteger(kind) || isFloat(kind)
	c := candidate{
		index:      slices.Concat(parent.index, f.Index),
		typ:        f.Type,
		quoted:     quotable && slices.Contains(parts[1:], "string"),
		unsettable: parent.unsettable || !f.IsExported() && f.Type.Kind() == reflect.Pointer,
	}
	switch name := parts[0]; {
	case name != "" && !strings.ContainsFunc(name, isReservedInTag):
		c.name, c.tagged = name, true
	case embedsStruct:
		c.typ = target
	default:
		c.name = f.Name
	}
	return c, true
}

func isReservedInTag(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) || strings.ContainsRune("\\\"'`", r)
	}
	return !unicode.IsLetter(r) && !unicode.IsDigit(r)
}
