package surfaces_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/staunch/staunch/e2e/internal/postgres"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/sqlfault"
	"github.com/staunch/staunch/staunchgrpc"
)

var (
	errNoOrder = errors.New("no row in orders_shard_7")
	errTaken   = errors.New("login collision")
)

type fundsError struct{ available, account string }

func (e *fundsError) Error() string { return e.account + " holds only " + e.available }

var rules = []fault.Rule{
	fault.Is(errNoOrder, fault.Entry{Code: "order_not_found", Kind: fault.NotFound, Message: "No such order."}),
	fault.Is(errTaken, fault.Entry{Code: "login_taken", Kind: fault.AlreadyExists, Message: "That login is taken."}),
	fault.As(fault.Entry{Code: "insufficient_funds", Kind: fault.FailedPrecondition, Message: "Only {available} is left."},
		func(e *fundsError) fault.Detail {
			return fault.Detail{Data: map[string]string{"available": e.available}}
		}),
}

// meaning is the public view of an error.
type meaning struct {
	code    string
	kind    fault.Kind
	status  int
	message string
}

type specimen struct {
	name string
	fail func() error
	want meaning
	// private is what an unprotected server gives away, beside the wrapper.
	private []string
}

// wrapper is the text that every handler puts around its error.
const wrapper = "settle ledger_v2"

func wrapped(err error) func() error {
	return func() error { return fmt.Errorf("%s: %w", wrapper, err) }
}

const ourSide = "Something went wrong on our side."

func specimens(t *testing.T) []specimen {
	var (
		bug     = meaning{"internal", fault.Internal, 500, ourSide}
		noOrder = meaning{"order_not_found", fault.NotFound, 404, "No such order."}
		network = meaning{"network_failure", fault.Unavailable, 502, "The connection to a service that we depend on failed."}
		timeout = meaning{"timeout", fault.DeadlineExceeded, 504, "The request took too long. It may or may not have been carried out."}
		invalid = meaning{"invalid_argument", fault.InvalidArgument, 400, "The request is not valid."}
	)
	_, missingFile := os.Open(filepath.Join(t.TempDir(), "signing-keys.pem"))
	badJSON := json.Unmarshal([]byte(`{"Margin": "high"}`), new(struct{ Margin int }))
	var fields fault.Fields
	fields.Add("quantity", "too_small", "must be at least 1")
	pg := provokePostgres(t)

	return []specimen{
		{"missing file", wrapped(missingFile), bug, []string{"signing-keys.pem"}},
		{"bad JSON", wrapped(badJSON), bug, []string{"Margin"}},
		{"deadline", wrapped(context.DeadlineExceeded), timeout, []string{"context deadline"}},
		{"stray cancellation", wrapped(context.Canceled), bug, []string{"context canceled"}},
		{"unsupported", wrapped(errors.ErrUnsupported), meaning{"unimplemented", fault.Unimplemented, 501, "This is not supported."}, []string{"unsupported operation"}},

		{"pgx quotes a password", wrapped(pg.syntax), bug, []string{pg.password, "SQLSTATE"}},
		{"pgx cannot connect", wrapped(pg.refused), network, []string{pg.password, pg.addr}},
		{"pgx duplicate", wrapped(pg.duplicate), meaning{"login_taken", fault.AlreadyExists, 409, "That login is taken."}, []string{"logins_pkey"}},

		{"domain sentinel", wrapped(errNoOrder), noOrder, []string{"orders_shard_7"}},
		{"domain type", wrapped(&fundsError{"12.50", "acct-90210"}), meaning{"insufficient_funds", fault.FailedPrecondition, 409, "Only 12.50 is left."}, []string{"acct-90210"}},
		{"fields", wrapped(fields.Err()), invalid, []string{"invalid fields"}},
		{"outcome joined with a failure", wrapped(errors.Join(errNoOrder, pg.refused)), network, []string{"orders_shard_7", pg.password}},
		{"outcome joined with a bug", wrapped(errors.Join(errNoOrder, pg.syntax)), bug, []string{"orders_shard_7", pg.password}},

		{"panic", func() error { panic(wrapper + ": пароль " + pg.password) }, bug, []string{"пароль", pg.password, "goroutine ", "specimens_test.go"}},

		{"deliberate status", wrapped(staunchgrpc.Abort(codes.OutOfRange, "page 9 of 3")), meaning{"out_of_range", fault.OutOfRange, 400, "page 9 of 3"}, nil},
		{"dependency refuses us", wrapped(askDependency(t, codes.Unauthenticated)), bug, []string{dependencyMessage}},
		{"dependency is down", wrapped(askDependency(t, codes.Unavailable)),
			meaning{"dependency_unavailable", fault.Unavailable, 503, "A service that we depend on is temporarily unavailable."}, []string{dependencyMessage}},
	}
}

type postgresErrors struct {
	syntax, duplicate, refused error
	password, addr             string
}

func provokePostgres(t *testing.T) (pg postgresErrors) {
	ctx, server := t.Context(), postgres.Start(t)
	address := server.NewDatabase(t)
	pg.password, _ = address.User.Password()
	pg.addr = server.Addr

	conn, err := pgx.Connect(ctx, address.String())
	check(t, err)
	_, pg.syntax = conn.Exec(ctx, "ALTER ROLE postgres '"+pg.password+"'") // PASSWORD is missing
	_, err = conn.Exec(ctx, "CREATE TABLE logins (name text PRIMARY KEY); INSERT INTO logins VALUES ('a'), ('a')")
	pg.duplicate = sqlfault.Translate(ctx, err, sqlfault.Meanings{Duplicate: errTaken})
	check(t, conn.Close(ctx))

	server.Stop()
	_, err = pgx.Connect(ctx, address.String())
	pg.refused = fmt.Errorf("connect to %s: %w", &address, err)
	return pg
}

const (
	dependencyMessage = "vault-3.corp says no"
	dependencyDetail  = "the token of svc-billing"
)

// askDependency returns the error of a real call from a client with no guard.
func askDependency(t *testing.T, code codes.Code) error {
	st, err := status.New(code, dependencyMessage).WithDetails(&errdetails.DebugInfo{Detail: dependencyDetail})
	check(t, err)
	conn := dial(t, serveGRPC(t, st.Err), new(tap))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err = healthpb.NewHealthClient(conn).Check(ctx, &healthpb.HealthCheckRequest{})
	return err
}
