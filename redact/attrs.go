package redact

import (
	"encoding"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
)

const (
	maxDepth = 16
	maxNodes = 10_000

	depthNote = "[TOO DEEP]"
	cycleNote = "[CYCLE]"
)

// walker redacts one attribute, and everything inside it.
type walker struct {
	depth int
	nodes int
	bytes int     // of the text kept so far
	path  []visit // the pointers, maps and slices being walked
}

// forMember returns the sensitivity of a member of a value of this level.
func (level sensitivity) forMember(key string) sensitivity { return max(level, keySensitivity(key)) }

// forMembers returns what a group, map or struct hands down to its members:
// "credentials" covers all of them, while "session" leaves it to their keys.
func (level sensitivity) forMembers() sensitivity {
	if level < secret {
		return public
	}
	return level
}

// attr redacts in place. It reports any change, so that a clean record need not be copied.
func (w *walker) attr(attr *slog.Attr, inherited sensitivity) bool {
	key, level := attr.Key, inherited
	if len(key) > maxValueBytes || !isQuiet(key) {
		attr.Key, level = boundedText(key), inherited.forMember(key)
	}
	value, changed := w.value(attr.Value, level)
	if changed {
		attr.Value = value
	}
	return changed || key != attr.Key
}

func (w *walker) value(v slog.Value, level sensitivity) (slog.Value, bool) {
	switch v.Kind() {
	case slog.KindString:
		text := v.String()
		if clean := w.text(text, level); clean != text {
			return slog.StringValue(clean), true
		}
	case slog.KindGroup:
		return w.group(v, level)
	case slog.KindLogValuer:
		// Pass on what was checked: a second call might answer differently.
		clean, _ := w.value(v.Resolve(), level)
		return clean, true
	case slog.KindAny:
		return w.anyValue(v, level)
	case slog.KindInt64, slog.KindUint64, slog.KindFloat64:
		if level >= ambiguous {
			return slog.StringValue(mask), true
		}
	}
	return v, false
}

func (w *walker) group(v slog.Value, level sensitivity) (slog.Value, bool) {
	if w.depth >= maxDepth {
		return slog.StringValue(depthNote), true
	}
	w.depth++
	defer func() { w.depth-- }()

	members, changed := v.Group(), false
	for i, member := range members {
		if w.spend() {
			return slog.GroupValue(append(members[:i:i], slog.Bool(truncationNote, true))...), true
		}
		if w.attr(&member, level.forMembers()) {
			if !changed {
				members, changed = slices.Clone(members), true
			}
			members[i] = member
		}
	}
	if !changed {
		return v, false
	}
	return slog.GroupValue(members...), true
}

func (w *walker) anyValue(v slog.Value, level sensitivity) (slog.Value, bool) {
	switch x := v.Any().(type) {
	case nil, slog.Level:
		return v, false
	case error:
		text, ok := errorText(x)
		// Under a key such as "auth", an error is a reason and not a credential.
		clean := w.text(text, level.forMembers())
		if ok && clean == text && !printsOtherwise(x) {
			return v, false
		}
		return slog.StringValue(clean), true
	default:
		return slog.AnyValue(w.copy(x, level)), true
	}
}

// printsOtherwise reports whether a handler may print more than err.Error().
func printsOtherwise(err error) bool {
	switch err.(type) { //nolint:errorlint // handlers look at the outermost error only
	case fmt.Formatter, json.Marshaler, encoding.TextMarshaler:
		return true
	}
	return false
}

func (w *walker) text(s string, level sensitivity) string {
	if s != "" && (level >= ambiguous || level == suspect && looksGenerated(s)) {
		return mask
	}
	s = boundedText(s)
	w.bytes += len(s)
	return s
}

// spend counts one more member, and reports whether the attribute is too big.
func (w *walker) spend() (exhausted bool) {
	w.nodes++
	return w.nodes > maxNodes || w.bytes >= maxValueBytes
}
