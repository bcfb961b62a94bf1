package staunch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/protect"
	"github.com/staunch/staunch/redact"
)

// lastWord is how long work that was cut short gets to answer and log.
const lastWord = 2 * time.Second

type cleanup struct {
	name string
	run  func(context.Context) error
}

// Cleanup adds something to do once the service has drained, such as closing a
// database. Like deferred calls, clean-ups run last added first.
func (s *Service) Cleanup(name string, fn func(context.Context) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup{name, fn})
}

// Draining is closed when the service begins to stop. A handler that would
// never finish by itself, such as an event stream, should return then.
func (s *Service) Draining() <-chan struct{} { return s.draining }

func (s *Service) stopBeingReady() {
	s.mu.Lock()
	was := s.stage
	s.stage = stopping
	s.mu.Unlock()
	if was != stopping {
		close(s.draining)
		s.logger.Info("draining")
	}
}

func (s *Service) stop(parts []*runningPart) error {
	s.stopBeingReady()
	problems := []error{s.logged(s.drain(parts))}

	s.mu.Lock()
	cleanups, guards := slices.Clone(s.cleanups), maps.Clone(s.guards)
	s.mu.Unlock()
	for _, c := range slices.Backward(cleanups) {
		if err := s.cleanUp(c.run); err != nil {
			problems = append(problems, s.logged(fmt.Errorf("clean up %q: %w", c.name, err)))
		}
	}
	for _, g := range guards {
		g.Flush()
	}
	s.logger.Info("stopped")
	if s.config.FlushLogs != nil {
		if err := s.cleanUp(s.config.FlushLogs); err != nil {
			err = fmt.Errorf("flush logs: %w", err)
			fmt.Fprintln(os.Stderr, redact.Error(err)) // the log is what failed
			problems = append(problems, err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return redact.Error(errors.Join(s.fatal, errors.Join(problems...)))
}

func (s *Service) drain(parts []*runningPart) error {
	ctx, cancel := context.WithTimeout(context.Background(), s.config.DrainTimeout)
	defer cancel()
	var problems []error
	for _, p := range slices.Backward(parts) {
		if err := p.drain(ctx); err != nil {
			problems = append(problems, fmt.Errorf("drain %q: %w", p.Name, err))
		}
	}
	if err := s.boundary.Wait(ctx); err != nil {
		problems = append(problems, fmt.Errorf("drain: %w", err))
	}

	ctx, cancel = context.WithTimeout(context.Background(), lastWord)
	defer cancel()
	for _, p := range parts {
		p.cancel(mark.Unavailable) // what its callers are told
	}
	for _, p := range parts {
		if err := p.wait(ctx); err != nil {
			problems = append(problems, fmt.Errorf("stop %q: %w", p.Name, err))
		}
	}
	_ = s.boundary.Wait(ctx) // work that is still running was reported above
	return errors.Join(problems...)
}

func (p *runningPart) drain(ctx context.Context) error {
	if p.Drain != nil {
		return bounded(ctx, p.Drain)
	}
	p.cancel(nil)
	return p.wait(ctx)
}

func (p *runningPart) wait(ctx context.Context) error {
	select {
	case <-p.done:
	case <-ctx.Done():
	}
	select {
	case <-p.done: // even if another part used up the time
		return nil
	default:
		return ctx.Err()
	}
}

func (s *Service) cleanUp(fn func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), s.config.CleanupTimeout)
	defer cancel()
	return bounded(ctx, fn)
}

// bounded returns when fn does or ctx ends, since a shutdown cannot depend on
// fn's good manners.
func bounded(ctx context.Context, fn func(context.Context) error) error {
	result := make(chan error, 1)
	go protect.Call(func() error { return fn(ctx) }, func(err error) { result <- err })
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
