package app

import (
	"context"
	"log/slog"
	"strings"

	"github.com/staunch/staunch/boundary"
)

// bearerToken returns the token in the values of an Authorization header, or "".
func bearerToken(values []string) string {
	if len(values) == 1 {
		if scheme, token, _ := strings.Cut(values[0], " "); strings.EqualFold(scheme, "Bearer") {
			return token
		}
	}
	return ""
}

// noteOrder attaches an order's id to the request's log record, and returns it.
func noteOrder(ctx context.Context, id string) string {
	boundary.Attach(ctx, slog.String("order_id", id))
	return id
}
