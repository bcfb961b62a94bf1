package fault

import (
	"net/http"

	"github.com/staunch/staunch/internal/mark"
)

// builtinEntries has one general entry for each kind, then the particular ones.
var builtinEntries = []Entry{
	general(Canceled, "The request was cancelled."),
	general(Unknown, "Something went wrong on our side."),
	general(InvalidArgument, "The request is not valid."),
	general(DeadlineExceeded, "The request took too long. It may or may not have been carried out."),
	general(NotFound, "Nothing was found."),
	general(AlreadyExists, "This already exists."),
	general(PermissionDenied, "You are not allowed to do this."),
	general(ResourceExhausted, "A limit was reached. Try again later."),
	general(FailedPrecondition, "This cannot be done in the current state."),
	general(Aborted, "The request conflicted with another one. Try again."),
	general(OutOfRange, "A value is out of range."),
	general(Unimplemented, "This is not supported."),
	general(Internal, "Something went wrong on our side."),
	general(Unavailable, "The service is temporarily unavailable."),
	general(DataLoss, "Something went wrong on our side."),
	general(Unauthenticated, "You need to sign in."),

	{Code: string(mark.NetworkFailure), Kind: Unavailable, Status: http.StatusBadGateway, Message: "The connection to a service that we depend on failed."},
	{Code: string(mark.TLSFailure), Kind: Unavailable, Status: http.StatusBadGateway, Permanent: true, Message: "A secure connection to a service that we depend on could not be made."},
	{Code: string(mark.DependencyFailed), Kind: Unavailable, Status: http.StatusBadGateway, Message: "A service that we depend on failed."},
	{Code: string(mark.DependencyUnavailable), Kind: Unavailable, Message: "A service that we depend on is temporarily unavailable."},
	{Code: string(mark.RouteNotFound), Kind: NotFound, Message: "There is nothing at this address."},
	{Code: string(mark.MethodNotAllowed), Kind: Unimplemented, Status: http.StatusMethodNotAllowed, Message: "This address does not take that method."},
	{Code: string(mark.RequestTimeout), Kind: Aborted, Status: http.StatusRequestTimeout, Message: "The request did not arrive in full."},
	{Code: string(mark.RequestTooLarge), Kind: InvalidArgument, Status: http.StatusRequestEntityTooLarge, Message: "The request is too large."},
	{Code: string(mark.UnsupportedMediaType), Kind: InvalidArgument, Status: http.StatusUnsupportedMediaType, Message: "Send the request as application/json."},
}

func general(kind Kind, message string) Entry {
	return Entry{Code: string(kinds[kind].code), Kind: kind, Message: message}
}

var builtinCatalog = func() *Catalog {
	c := &Catalog{verdicts: map[string]*Verdict{}}
	for _, entry := range builtinEntries {
		c.verdicts[entry.Code] = entry.verdict()
	}
	return c
}()
