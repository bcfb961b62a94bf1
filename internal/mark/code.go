package mark

import "strings"

// Code names a built-in catalog entry. As an error, it is classified as that
// entry.
type Code string //nolint:errname // a code first, and an error for convenience

// The built-in codes that Staunch's packages raise.
//
//nolint:errname // named as the codes are
const (
	Cancelled             Code = "cancelled"
	Internal              Code = "internal"
	InvalidArgument       Code = "invalid_argument"
	Timeout               Code = "timeout"
	Unavailable           Code = "unavailable"
	Unimplemented         Code = "unimplemented"
	NetworkFailure        Code = "network_failure"
	TLSFailure            Code = "tls_failure"
	DependencyFailed      Code = "dependency_failed"
	DependencyUnavailable Code = "dependency_unavailable"
	OutcomeUnknown        Code = "outcome_unknown"
	Overloaded            Code = "overloaded"
	RouteStalled          Code = "route_stalled"
	DeadlineTooShort      Code = "deadline_too_short"
	RateLimited           Code = "rate_limited"
	RouteNotFound         Code = "route_not_found"
	MethodNotAllowed      Code = "method_not_allowed"
	RequestTimeout        Code = "request_timeout"
	RequestTooLarge       Code = "request_too_large"
	UnsupportedMediaType  Code = "unsupported_media_type"
)

func (c Code) Error() string { return strings.ReplaceAll(string(c), "_", " ") }
