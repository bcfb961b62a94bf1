package staunchgrpc

import (
	"context"

	"google.golang.org/grpc/metadata"

	"github.com/staunch/staunch/internal/scope"
)

// The metadata of the wire contract.
const (
	keyRequestID   = "x-request-id"
	keyTraceparent = "traceparent"
	keyTracestate  = "tracestate"
	keyLanguage    = "accept-language"
	keyPushback    = "grpc-retry-pushback-ms"
	keyOwnPushback = "request-pushback-ms"
	keyApplied     = "request-applied"
	keyRetryable   = "retryable"
	keyCriticality = "request-criticality"
	keyIdempotency = "idempotency-key"
	keyReplayed    = "idempotent-replayed"
)

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// last returns a server's own word, which follows any that its handler copied
// from a dependency's trailer.
func last(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// propagate adds the criticality and the ids of the request in ctx, leaving the caller's own ids.
func propagate(ctx context.Context, given metadata.MD) context.Context {
	request := scope.From(ctx)
	// Within a request the metadata may be a copy of our caller's, so it can only lower.
	asked := first(given[keyCriticality])
	if c := scope.AcceptCriticality(scope.Criticality(ctx), asked, func() bool { return request == nil }); c != 0 || asked != "" {
		given = metadata.Join(given) // which may be nil
		given.Set(keyCriticality, scope.CriticalityName(c))
		ctx = metadata.NewOutgoingContext(ctx, given)
	}
	if request == nil {
		return ctx
	}
	pairs := make([]string, 0, 8)
	if given[keyRequestID] == nil {
		pairs = append(pairs, keyRequestID, request.ID)
	}
	if trace := request.Trace; trace.Parent != "" && given[keyTraceparent] == nil {
		pairs = append(pairs, keyTraceparent, trace.Parent)
		if trace.State != "" {
			pairs = append(pairs, keyTracestate, trace.State)
		}
	}
	return metadata.AppendToOutgoingContext(ctx, pairs...)
}
