package staunch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/backoff"
	"github.com/staunch/staunch/internal/protect"
)

// Part is something that runs as long as the service does: a server, a worker.
type Part struct {
	// Name and Run are required.
	Name string
	// Start, if set, prepares the part, as by binding a port.
	Start func(context.Context) error
	// Run does the work. An error or a panic is fatal to the service.
	Run func(context.Context) error
	// Drain, if set, stops taking work and waits for what is in flight; Run's
	// context then ends last of all. Without it, the end of Run's context is the
	// request to finish.
	Drain func(context.Context) error
}

type stage uint8

const (
	idle stage = iota
	starting
	serving
	stopping
)

// Main is [Service.Run] for a main function. It stops on SIGINT or SIGTERM, at
// once on a second one, and exits with status 1 if Run fails. It makes the
// service's logger the default, so that the log and slog packages redact too.
func (s *Service) Main(parts ...Part) {
	s.becomeDefaultLogger()
	signalled, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(context.Background())
	context.AfterFunc(signalled, func() {
		release() // first, so that no signal during the drain is swallowed
		cancel()
	})
	err := s.Run(ctx, parts...)
	release()
	if err != nil {
		os.Exit(1)
	}
}

// Run starts the parts in order, and runs them until ctx ends, one fails or all
// have finished. Then it stops being ready, drains the parts in reverse order,
// runs the clean-ups and flushes the log. Every error it returns has been
// logged, and its text is redacted. A service runs once.
func (s *Service) Run(ctx context.Context, parts ...Part) error {
	if !s.advance(idle, starting) {
		s.exiting.Wait() // or Main would exit in the middle of Fatal's clean-up
		return s.logged(errors.New("staunch: the service has already run"))
	}
	var started []*runningPart
	var running sync.WaitGroup
	for _, part := range parts {
		if s.interrupted(ctx) {
			break
		}
		if err := start(ctx, part); err != nil {
			s.partEnded(ctx, fmt.Errorf("start %q: %w", part.Name, err))
			break
		}
		started = append(started, s.launch(ctx, part, &running))
	}
	if s.interrupted(ctx) {
		return s.stop(started) // never ready, so no load balancer needs time to notice
	}
	finished := make(chan struct{})
	go func() {
		running.Wait()
		close(finished)
	}()

	s.advance(starting, serving)
	select {
	case <-ctx.Done():
		s.stopBeingReady()
		backoff.Sleep(context.Background(), s.config.DrainDelay)
	case <-s.failed:
	case <-finished:
	}
	return s.stop(started)
}

func (s *Service) interrupted(ctx context.Context) bool {
	select {
	case <-s.failed:
		return true
	default:
		return ctx.Err() != nil
	}
}

// partEnded makes a part's error fatal, unless it says only that ctx ended.
func (s *Service) partEnded(ctx context.Context, err error) {
	errs := s.config.Errors
	if ctx.Err() == nil || errs.Classify(ctx, err).Code != errs.Classify(ctx, ctx.Err()).Code {
		s.Fatal(err)
	}
}

func start(ctx context.Context, part Part) (err error) {
	if part.Name == "" || part.Run == nil {
		return errors.New("a Part needs a Name and a Run function")
	}
	if part.Start != nil {
		protect.Call(func() error { return part.Start(ctx) }, func(result error) { err = result })
	}
	return err
}

type runningPart struct {
	Part
	cancel context.CancelCauseFunc
	done   chan struct{}
}

func (s *Service) launch(ctx context.Context, part Part, running *sync.WaitGroup) *runningPart {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	p := &runningPart{Part: part, cancel: cancel, done: make(chan struct{})}
	running.Go(func() {
		defer close(p.done)
		protect.Call(func() error { return part.Run(ctx) }, func(err error) {
			if err != nil {
				s.partEnded(ctx, fmt.Errorf("run %q: %w", part.Name, err))
			}
		})
	})
	return p
}

func (s *Service) advance(from, to stage) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stage != from {
		return false
	}
	s.stage = to
	return true
}

// Ready reports whether the service should be sent work: it has started, and
// is neither draining nor failed. A service that is not under Run is ready.
func (s *Service) Ready() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fatal == nil && (s.stage == idle || s.stage == serving)
}

// Fatal logs an error that the service cannot go on after, and makes Run drain
// and return it. A service that is not under Run waits for its work in flight,
// cleans up, and exits the process with status 1. Either way Fatal returns at
// once, so that the work which called it can finish. It does nothing for nil.
func (s *Service) Fatal(err error) {
	if s.logged(err) == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fatal != nil {
		return
	}
	s.fatal = err
	close(s.failed)
	if s.stage == idle {
		s.stage = starting
		s.exiting.Go(func() {
			_ = s.stop(nil) // logged, and the status is 1 either way
			// A server that is not ours to drain may still be sending finished answers.
			time.Sleep(500 * time.Millisecond)
			os.Exit(1)
		})
	}
}

// logged logs err, if there is one, and returns it.
func (s *Service) logged(err error) error {
	if err == nil {
		return nil
	}
	attrs := []slog.Attr{slog.Any("error", err)}
	if p, ok := errors.AsType[*fault.PanicError](err); ok {
		attrs = append(attrs, slog.String("stack", string(p.Stack)))
	}
	s.logger.LogAttrs(context.Background(), slog.LevelError, "service failed", attrs...)
	return err
}
