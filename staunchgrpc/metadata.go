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

// propagate adds the ids and criticality of the request in ctx, leaving the caller's own.
func propagate(ctx context.Context, given metadata.MD) context.Context {
	if c := scope.Criticality(ctx); c != 0 && given[keyCriticality] == nil {
		ctx = metadata.AppendToOutgoingContext(ctx, keyCriticality, scope.CriticalityName(c))
	}
	request := scope.From(ctx)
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
