package staunchhttp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/staunch/staunch"
)

// lastAnswer is how long requests that outlived the drain get to answer, once
// their contexts have ended.
const lastAnswer = time.Second

// Serve returns the part of svc that runs an HTTP server, on listener or, if
// that is nil, on server.Addr; with TLS if server.TLSConfig is set.
//
// Where server leaves them unset, headers must arrive within 10 seconds, an idle
// connection is closed after 2 minutes, and net/http's own errors go to the
// service's redacting log. [Server] times the bodies.
func Serve(svc *staunch.Service, server *http.Server, listener net.Listener) staunch.Part {
	server.ReadHeaderTimeout = cmp.Or(server.ReadHeaderTimeout, server.ReadTimeout, 10*time.Second)
	server.IdleTimeout = cmp.Or(server.IdleTimeout, 2*time.Minute)
	server.ErrorLog = cmp.Or(server.ErrorLog, slog.NewLogLogger(svc.Logger().Handler(), slog.LevelWarn))
	return staunch.Part{
		Name: "http",
		Start: func(ctx context.Context) (err error) {
			if listener == nil {
				if server.Addr == "" {
					return errors.New("the server needs an Addr or a listener")
				}
				listener, err = new(net.ListenConfig).Listen(ctx, "tcp", server.Addr)
			}
			return err
		},
		Run: func(ctx context.Context) error {
			svc.Logger().Info("listening", slog.String("address", listener.Addr().String()))
			return listenUntilDrained(ctx, svc, server, listener)
		},
		Drain: server.Shutdown,
	}
}

func listenUntilDrained(ctx context.Context, svc *staunch.Service, server *http.Server, listener net.Listener) (err error) {
	defer listener.Close() // ServeTLS does not, if the certificates are missing
	base := ctx
	if server.BaseContext != nil {
		var cancel context.CancelCauseFunc
		base, cancel = context.WithCancelCause(server.BaseContext(listener))
		context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })
	}
	server.BaseContext = func(net.Listener) context.Context { return base }
	if server.TLSConfig != nil {
		err = server.ServeTLS(listener, "", "")
	} else {
		err = server.Serve(listener)
	}
	if !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	select {
	case <-svc.Draining():
	default:
		return err // someone else closed it, and the service would live on deaf
	}
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastAnswer)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// Readiness answers 200 while svc is ready, and 503 once it drains. It does not
// ask after dependencies: one that fails would take every instance out at once.
func Readiness(svc *staunch.Service) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if !svc.Ready() {
			if in := inboundOf(r.Context()); in != nil {
				in.own.explained.Store(true) // at whatever path it is served
			}
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ready\n")) // the prober has gone
	})
}
