package redact

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// Handlers disagree on what to print of a Go value: one uses its JSON form,
// another its unexported fields. So no composite value is passed on. It is
// copied into plain maps, slices and scalars, all of which have been checked.

// visit identifies a pointer, map or slice, to find cycles.
type visit struct {
	address uintptr
	typ     reflect.Type
}

// copy returns the redacted copy of x.
func (w *walker) copy(x any, level sensitivity) (clean any) {
	v := reflect.ValueOf(x)
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	if w.depth >= maxDepth {
		return depthNote
	}
	depth, path := w.depth, w.path
	defer func() {
		w.depth, w.path = depth, path
		if recover() != nil {
			clean = panicNote(x)
		}
	}()
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice && v.Len() > 0 {
		here := visit{v.Pointer(), v.Type()}
		if slices.Contains(w.path, here) {
			return cycleNote
		}
		w.path = append(w.path, here)
	}
	if len(w.path) > 2*maxDepth {
		return depthNote // a chain of pointers to pointers
	}

	if t, ok := x.(time.Time); ok {
		return t
	}
	receiver := withAllMethods(v)
	switch x := receiver.(type) {
	case time.Duration:
		return x
	case slog.LogValuer:
		resolved := slog.AnyValue(x).Resolve()
		if reflect.TypeOf(resolved.Any()) != v.Type() {
			return w.copyLogValue(resolved, level)
		}
		// A pointer's method gave an edited copy, which must not be asked again.
		v = reflect.ValueOf(resolved.Any())
		receiver = withAllMethods(v)
	case slog.Value:
		return w.copyLogValue(x.Resolve(), level)
	case slog.Attr:
		return w.copyLogValue(slog.GroupValue(x), level)
	case error:
		return w.text(x.Error(), level.forMembers())
	}
	if v.Kind() != reflect.Bool && (level >= secret || isSecretType(v.Type())) {
		if v.Kind() == reflect.String && v.Len() == 0 {
			return ""
		}
		return mask
	}
	if clean, ok := w.copyByMethod(receiver, level); ok {
		return clean
	}
	return w.copyByKind(v, level)
}

// withAllMethods returns v, or a pointer to a copy if that has more methods: the
// fields of a url.URL show what its String method lets the rules find.
func withAllMethods(v reflect.Value) any {
	t := v.Type()
	if t.Kind() == reflect.Pointer || reflect.PointerTo(t).NumMethod() == t.NumMethod() || holdsLock(t) {
		return v.Interface()
	}
	pointer := reflect.New(t)
	pointer.Elem().Set(v)
	return pointer.Interface()
}

// holdsLock reports whether a copy of a t may be locked, with nobody to unlock it.
func holdsLock(t reflect.Type) bool {
	if t.Kind() == reflect.Array {
		return holdsLock(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if holdsLock(field.Type) {
			return true
		}
	}
	return reflect.PointerTo(t).Implements(reflect.TypeFor[sync.Locker]())
}

// isSecretType recognises types such as rsa.PrivateKey, http.Cookie and
// url.Userinfo, whose contents have no telling keys.
func isSecretType(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := t.Name()
	if t.Kind() == reflect.Struct {
		return name == "Userinfo" || name == "Cookie" || name == "PrivateKey"
	}
	return (t.Kind() == reflect.String || t.Kind() == reflect.Slice) && keySensitivity(name) >= secret
}

func (w *walker) copyLogValue(v slog.Value, level sensitivity) any {
	w.depth++
	if v.Kind() != slog.KindGroup {
		return w.copy(v.Any(), level)
	}
	object := map[string]any{}
	for _, attr := range v.Group() {
		if !w.put(object, attr.Key, attr.Value.Any(), level) {
			break
		}
	}
	return object
}

// copyByMethod respects a type's own idea of how it is shown, which may leave
// out more than any rule here would.
func (w *walker) copyByMethod(x any, level sensitivity) (clean any, ok bool) {
	switch x := x.(type) {
	case json.Number:
		if level < ambiguous && Text(string(x)) == string(x) {
			return x, true
		}
		return mask, true
	case json.Marshaler:
		data, err := x.MarshalJSON()
		if err != nil {
			return w.marshalFailure(err), true
		}
		if !json.Valid(data) {
			return w.text(string(data), level), true
		}
		var decoded any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		_ = decoder.Decode(&decoded) // valid JSON always decodes
		return w.copy(decoded, level), true
	case encoding.TextMarshaler:
		data, err := x.MarshalText()
		if err != nil {
			return w.marshalFailure(err), true
		}
		return w.text(string(data), level), true
	case fmt.Stringer:
		return w.text(x.String(), level), true
	}
	return nil, false
}

func (w *walker) marshalFailure(err error) string { return w.text("!ERROR:"+err.Error(), public) }

func (w *walker) copyByKind(v reflect.Value, level sensitivity) any {
	switch v.Kind() {
	case reflect.Pointer:
		return w.copy(v.Elem().Interface(), level)
	case reflect.String:
		return w.text(v.String(), level)
	case reflect.Slice, reflect.Array:
		return w.copyList(v, level)
	case reflect.Map:
		return w.copyMap(v, level)
	case reflect.Struct:
		w.depth++
		object := map[string]any{}
		w.putFields(object, v, level)
		return maskNamedValue(object)
	case reflect.Bool:
		return v.Bool()
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return v.Type().String()
	}
	switch {
	case level >= ambiguous:
		return mask
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	}
	return v.Interface()
}

func (w *walker) copyList(v reflect.Value, level sensitivity) any {
	if v.Kind() == reflect.Slice && v.IsNil() {
		return nil
	}
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		text := string(v.Bytes())
		if level == suspect && text != "" {
			return mask // raw key material never looks generated
		}
		if clean := w.text(text, level); clean != text {
			return clean
		}
		return []byte(text)
	}
	w.depth++
	list := []any{}
	next := level
	for i := range v.Len() {
		if w.spend() {
			return append(list, truncationNote)
		}
		element := v.Index(i).Interface()
		list = append(list, w.copy(element, next))
		next = max(level, announcedBy(element, i%2 == 0 && v.Len()%2 == 0))
	}
	return list
}

// announcedBy returns what an element of a list says of the next one. A flag is
// a key, and so is the first of a pair; elsewhere a name may be one among names.
func announcedBy(element any, startsPair bool) sensitivity {
	v := reflect.ValueOf(element)
	if v.Kind() != reflect.String || !nameChar.all(v.String()) {
		return public
	}
	level := keySensitivity(v.String())
	if startsPair || strings.HasPrefix(v.String(), "-") {
		return level
	}
	return min(level, suspect)
}

func (w *walker) copyMap(v reflect.Value, level sensitivity) any {
	if v.IsNil() {
		return nil
	}
	w.depth++
	object := map[string]any{}
	for entries := v.MapRange(); entries.Next(); {
		key, value := entries.Key(), entries.Value()
		name := key.String()
		if key.Kind() != reflect.String {
			name = fmt.Sprint(w.copy(key.Interface(), public))
		}
		if !w.put(object, name, value.Interface(), level) {
			break
		}
	}
	return maskNamedValue(object)
}

// putFields adds the fields that encoding/json would show, under the same names.
func (w *walker) putFields(object map[string]any, v reflect.Value, level sensitivity) {
	for _, field := range reflect.VisibleFields(v.Type()) {
		value, err := v.FieldByIndexErr(field.Index)
		if err != nil || !value.CanInterface() || isFlattened(field) || !isPromoted(v.Type(), field) {
			continue
		}
		tag := field.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		if tag == "-" || strings.Contains(options, "omit") && value.IsZero() {
			continue
		}
		// The Go name may say more than the tag: Password `json:"p"`.
		content := value.Interface()
		if name != "" && keySensitivity(field.Name) >= secret {
			content = w.copy(content, secret)
		}
		if !w.put(object, cmp.Or(name, field.Name), content, level) {
			return
		}
	}
}

// isFlattened reports whether a field is shown as the fields that it embeds.
func isFlattened(field reflect.StructField) bool {
	t := field.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return field.Anonymous && t.Kind() == reflect.Struct && field.Tag.Get("json") == "" && !isSecretType(t)
}

// isPromoted reports whether every struct between t and field is flattened.
func isPromoted(t reflect.Type, field reflect.StructField) bool {
	for n := 1; n < len(field.Index); n++ {
		if !isFlattened(t.FieldByIndex(field.Index[:n])) {
			return false
		}
	}
	return true
}

// put adds a member to object, and reports whether there is room for another.
func (w *walker) put(object map[string]any, key string, value any, level sensitivity) bool {
	if w.spend() {
		object[truncationNote] = true
		return false
	}
	name := w.text(key, public)
	if _, taken := object[name]; taken { // two keys were masked alike
		name = fmt.Sprintf("%s#%d", name, len(object))
	}
	object[name] = w.copy(value, level.forMembers().forMember(key))
	return true
}

// maskNamedValue handles objects such as {"name": "DB_PASSWORD", "value": …}.
func maskNamedValue(object map[string]any) map[string]any {
	for _, nameKey := range [...]string{"name", "Name", "key", "Key"} {
		if name, ok := object[nameKey].(string); !ok || keySensitivity(name) < ambiguous {
			continue
		}
		for _, valueKey := range [...]string{"value", "Value"} {
			if _, ok := object[valueKey]; ok {
				object[valueKey] = mask
			}
		}
	}
	return object
}
