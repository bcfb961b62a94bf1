package fault

import (
	"fmt"
	"net/http"

	"github.com/staunch/staunch/internal/mark"
)

// Kind is one of gRPC's failure codes, with the same name and number.
type Kind uint8

// The kinds. Zero is not one: it stands for success.
const (
	Canceled           Kind = iota + 1 // the caller gave up
	Unknown                            // a bug that nothing more is known about
	InvalidArgument                    // the request is wrong whatever the state
	DeadlineExceeded                   // the work ran out of time
	NotFound                           // the thing asked for does not exist
	AlreadyExists                      // a duplicate; clients may take it for success
	PermissionDenied                   // the caller is known, and not allowed
	ResourceExhausted                  // a quota or rate limit
	FailedPrecondition                 // the state forbids it: already paid, out of stock
	Aborted                            // lost a race; starting over may win
	OutOfRange                         // past the end of a valid range
	Unimplemented                      // not supported here
	Internal                           // a bug
	Unavailable                        // a dependency or the network is down
	DataLoss                           // stored data is damaged
	Unauthenticated                    // the caller is not known
)

// statusClientClosed is nginx's status for a caller who left.
const statusClientClosed = 499

var kinds = [...]struct {
	name      string
	code      mark.Code
	class     Class
	status    int
	transient bool
}{
	0:                  {"ok", "", Success, http.StatusOK, false},
	Canceled:           {"canceled", mark.Cancelled, Cancelled, statusClientClosed, false},
	Unknown:            {"unknown", "unknown", Bug, http.StatusInternalServerError, false},
	InvalidArgument:    {"invalid_argument", mark.InvalidArgument, Outcome, http.StatusBadRequest, false},
	DeadlineExceeded:   {"deadline_exceeded", mark.Timeout, Failure, http.StatusGatewayTimeout, true},
	NotFound:           {"not_found", "not_found", Outcome, http.StatusNotFound, false},
	AlreadyExists:      {"already_exists", "already_exists", Outcome, http.StatusConflict, false},
	PermissionDenied:   {"permission_denied", "permission_denied", Outcome, http.StatusForbidden, false},
	ResourceExhausted:  {"resource_exhausted", "resource_exhausted", Outcome, http.StatusTooManyRequests, true},
	FailedPrecondition: {"failed_precondition", "failed_precondition", Outcome, http.StatusConflict, false},
	Aborted:            {"aborted", "aborted", Outcome, http.StatusConflict, true},
	OutOfRange:         {"out_of_range", "out_of_range", Outcome, http.StatusBadRequest, false},
	Unimplemented:      {"unimplemented", mark.Unimplemented, Outcome, http.StatusNotImplemented, false},
	Internal:           {"internal", mark.Internal, Bug, http.StatusInternalServerError, false},
	Unavailable:        {"unavailable", mark.Unavailable, Failure, http.StatusServiceUnavailable, true},
	DataLoss:           {"data_loss", "data_loss", Bug, http.StatusInternalServerError, false},
	Unauthenticated:    {"unauthenticated", "unauthenticated", Outcome, http.StatusUnauthorized, false},
}

func (k Kind) valid() bool { return k != 0 && int(k) < len(kinds) }

// String returns the kind's name on the wire, such as "not_found".
func (k Kind) String() string {
	if int(k) >= len(kinds) {
		return fmt.Sprintf("kind(%d)", uint8(k))
	}
	return kinds[k].name
}

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *Kind) UnmarshalText(name []byte) error {
	for i := range kinds {
		if kinds[i].name == string(name) {
			*k = Kind(i)
			return nil
		}
	}
	return fmt.Errorf("fault: no kind is named %q", name)
}
