package staunch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/staunch/staunch"
)

func ExampleService_Run() {
	svc, err := staunch.New(staunch.Config{Name: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	svc.Cleanup("database", func(context.Context) error {
		fmt.Println("database closed")
		return nil
	})

	ctx, stop := context.WithCancel(context.Background())
	worker := staunch.Part{Name: "worker", Run: func(ctx context.Context) error {
		stop() // as a signal would, under Main
		<-ctx.Done()
		fmt.Println("worker finished")
		return nil
	}}
	fmt.Println(svc.Run(ctx, worker))
	// Output:
	// worker finished
	// database closed
	// <nil>
}
