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

	switch x := x.(type) {
	case time.Time, time.Duration:
		return x
	case slog.LogValuer:
		return w.copyLogValue(slog.AnyValue(x).Resolve(), level)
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
	if clean, ok := w.copyByMethod(x, level); ok {
		return clean
	}
	return w.copyByKind(v, level)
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
		// In a command's arguments, a flag is the key of what follows it.
		next = level
		if flag, ok := element.(string); ok && strings.HasPrefix(flag, "-") && nameChar.all(flag) {
			next = level.forMember(flag)
		}
	}
	return list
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
