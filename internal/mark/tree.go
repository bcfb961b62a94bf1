package mark

import (
	"errors"
	"fmt"
	"reflect"
)

// MaxVisits bounds every walk over an error's chain or tree, which may be
// cyclic.
const MaxVisits = 1000

var multiWrapType = reflect.TypeOf(fmt.Errorf("%w: %w", errors.ErrUnsupported, errors.ErrUnsupported))

// IsMultiWrap reports whether err came from fmt.Errorf with several %w verbs.
// That is how plain Go names a meaning and keeps its cause, whereas
// errors.Join and its kin hold independent errors.
func IsMultiWrap(err error) bool { return reflect.TypeOf(err) == multiWrapType }

var wrapType = reflect.TypeOf(fmt.Errorf("%w", errors.ErrUnsupported))

// ShowsCauses reports whether err's text is known to hold that of its causes.
func ShowsCauses(err error) bool {
	t := reflect.TypeOf(err)
	return t == wrapType || t == multiWrapType || Of(err) != nil
}
