package staunchhttp

import (
	"fmt"
	"net/http"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
)

var statusMeanings = map[int]mark.Mark{
	http.StatusUnauthorized:          {Kind: uint8(fault.Unauthenticated)},
	http.StatusForbidden:             {Kind: uint8(fault.PermissionDenied)},
	http.StatusNotFound:              {Code: mark.RouteNotFound},
	http.StatusMethodNotAllowed:      {Code: mark.MethodNotAllowed},
	http.StatusRequestTimeout:        {Code: mark.RequestTimeout},
	http.StatusConflict:              {Kind: uint8(fault.FailedPrecondition)},
	http.StatusGone:                  {Kind: uint8(fault.NotFound)},
	http.StatusPreconditionFailed:    {Kind: uint8(fault.FailedPrecondition)},
	http.StatusRequestEntityTooLarge: {Code: mark.RequestTooLarge},
	http.StatusUnsupportedMediaType:  {Code: mark.UnsupportedMediaType},
	http.StatusTooManyRequests:       {Code: mark.RateLimited},
	statusClientClosed:               {Code: mark.Cancelled},
	http.StatusNotImplemented:        {Code: mark.Unimplemented},
	http.StatusBadGateway:            {Code: mark.DependencyFailed},
	http.StatusServiceUnavailable:    {Code: mark.Unavailable},
	http.StatusGatewayTimeout:        {Code: mark.Timeout},
}

// StatusError turns a router's own HTTP error into the built-in entry for its
// status, such as route_not_found for 404. A 4xx with no entry is
// invalid_argument, and any other such status leaves cause to the catalog. cause
// goes only to the log, and may be nil.
//
// Never give it a dependency's status, which is not our answer.
func StatusError(status int, cause error) error {
	if cause == nil {
		cause = fmt.Errorf("HTTP status %d", status)
	}
	meaning, known := statusMeanings[status]
	if !known {
		if status/100 != 4 {
			return cause
		}
		meaning.Code = mark.InvalidArgument
	}
	meaning.Cause = cause
	return &meaning
}
