package staunch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/observe"
	"github.com/staunch/staunch/redact"
	"github.com/staunch/staunch/shed"
)

// Config describes a service. Only Name is required.
type Config struct {
	// Name, Version and Environment go in every log record. Version defaults to
	// the main module's, and both to "unknown".
	Name, Version, Environment string
	// Errors maps the service's errors. Default: the built-in ones alone.
	Errors *fault.Catalog
	// Logger receives every record, redacted. Default: slog.Default() if the
	// program has set one, or else JSON on standard error.
	Logger *slog.Logger
	// Observer, if set, hears of everything that happens.
	Observer observe.Observer
	// Shed says what the servers admit. Default: adaptive shedding.
	Shed shed.Policy

	// DrainDelay is how long the service goes on serving after it has stopped
	// being ready, so that a load balancer can notice. Default: none.
	DrainDelay time.Duration
	// DrainTimeout bounds the wait for work in flight. Default: 20 seconds.
	DrainTimeout time.Duration
	// CleanupTimeout bounds each clean-up, and FlushLogs. Default: 5 seconds.
	CleanupTimeout time.Duration
	// FlushLogs, if set, runs last of all, for a Logger that buffers.
	FlushLogs func(context.Context) error
}

// Service ties a program's parts together. It is safe for concurrent use.
type Service struct {
	config   Config
	logger   *slog.Logger
	boundary *boundary.Boundary
	limiter  *shed.Limiter

	mu       sync.Mutex
	guards   map[string]*guard.Guard
	cleanups []cleanup
	stage    stage
	fatal    error
	failed   chan struct{} // closed when fatal is set
	draining chan struct{}
	exiting  sync.WaitGroup // the stop that Fatal begins outside Run
}

// New returns a service, or every problem with its configuration.
func New(config Config) (*Service, error) {
	var problems []error
	if config.Name == "" {
		problems = append(problems, errors.New("staunch: Name is required"))
	}
	if min(config.DrainDelay, config.DrainTimeout, config.CleanupTimeout) < 0 {
		problems = append(problems, errors.New("staunch: DrainDelay, DrainTimeout and CleanupTimeout cannot be negative"))
	}
	config.DrainTimeout = cmp.Or(config.DrainTimeout, 20*time.Second)
	config.CleanupTimeout = cmp.Or(config.CleanupTimeout, 5*time.Second)

	s := &Service{config: config, guards: map[string]*guard.Guard{}, failed: make(chan struct{}), draining: make(chan struct{})}
	s.logger = slog.New(redact.Handler(handlerOf(config.Logger))).With(
		slog.String("service", config.Name),
		slog.String("version", cmp.Or(config.Version, moduleVersion(), "unknown")),
		slog.String("environment", cmp.Or(config.Environment, "unknown")),
	)
	limiter, err := shed.New(shed.Config{Policy: config.Shed, Logger: s.logger, Observer: config.Observer})
	if err = errors.Join(append(problems, err)...); err != nil {
		return nil, err
	}
	s.limiter = limiter
	s.boundary = boundary.New(boundary.Config{Logger: s.logger, Errors: config.Errors, Observer: config.Observer, OnCorrupt: s.Fatal})
	return s, nil
}

func handlerOf(logger *slog.Logger) slog.Handler {
	if logger == nil && fmt.Sprintf("%T", slog.Default().Handler()) == "*slog.defaultHandler" {
		return slog.NewJSONHandler(log.Writer(), nil)
	}
	return cmp.Or(logger, slog.Default()).Handler()
}

func (s *Service) becomeDefaultLogger() {
	output, flags := log.Writer(), log.Flags()
	slog.SetDefault(s.logger)
	// SetDefault sends package log to our logger. A Logger that was given to us
	// may be built on slog's own, which writes to package log: a deadlock.
	if s.config.Logger != nil {
		log.SetOutput(redactingWriter{output})
		log.SetFlags(flags)
	}
}

// redactingWriter serves package log, which writes a whole line at a time.
type redactingWriter struct{ io.Writer }

func (w redactingWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.Writer, redact.Text(string(line)))
	return len(line), err
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return ""
}

// Name returns the service's name.
func (s *Service) Name() string { return s.config.Name }

// Errors returns the service's catalog.
func (s *Service) Errors() *fault.Catalog { return s.config.Errors }

// Logger returns the service's logger, which redacts.
func (s *Service) Logger() *slog.Logger { return s.logger }

// Boundary returns the boundary for the service's jobs, goroutines and workers.
// A drain waits for them.
func (s *Service) Boundary() *boundary.Boundary { return s.boundary }

// Limiter returns the limiter that the service's servers share, which also has
// its features.
func (s *Service) Limiter() *shed.Limiter { return s.limiter }

// Guard makes the guard of one dependency. Make it once and share it: a name
// that is taken is an error.
func (s *Service) Guard(name string, policy guard.Policy) (*guard.Guard, error) {
	g, err := guard.New(guard.Config{Name: name, Policy: policy, Errors: s.config.Errors, Logger: s.logger, Observer: s.config.Observer})
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.guards[name] != nil {
		return nil, fmt.Errorf("staunch: there is already a guard named %q", name)
	}
	s.guards[name] = g
	return g, nil
}
