// Package tour plays the shop's failures, shows what the client saw beside what
// the log says, and checks that each went as promised.
package tour

import (
	"context"
	"fmt"
	"io"

	"github.com/staunch/staunch/examples/shop/demo"
)

// Run plays every scene, each on a fresh shop, and returns an error if any
// promise was broken.
func Run(ctx context.Context, out io.Writer, build demo.Build) error {
	return run(ctx, out, build, scenes)
}

func run(ctx context.Context, out io.Writer, build demo.Build, scenes []scene) error {
	failed := 0
	for i, scene := range scenes {
		fmt.Fprintf(out, "%d. %s\n", i+1, scene.title)
		broken, err := perform(ctx, out, build, scene)
		if err != nil {
			return fmt.Errorf("%s: %w", scene.title, err)
		}
		if broken {
			failed++
		}
		fmt.Fprintln(out)
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d scenes broke a promise", failed, len(scenes))
	}
	fmt.Fprintf(out, "All %d scenes went as promised.\n", len(scenes))
	return nil
}

func perform(ctx context.Context, out io.Writer, build demo.Build, scene scene) (broken bool, err error) {
	s := &stage{ctx: ctx, out: out}
	if s.Demo, err = demo.New(demo.FreePort, s.log.logger(), build); err != nil {
		return false, err
	}
	serving, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- s.Service.Run(serving, s.Parts...) }()
	scene.play(s)
	stop()
	err = <-stopped
	s.audit()
	return s.broken, err
}
