package staunch_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"

	"github.com/staunch/staunch"
	"github.com/staunch/staunch/boundary"
)

func ExamplePart() {
	logger := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	svc, err := staunch.New(staunch.Config{Name: "shop", Logger: logger})
	if err != nil {
		log.Fatal(err)
	}
	outbox := []string{"welcome", "receipt"}
	worker := boundary.Worker[string]{
		Operation: "mail.send",
		Next: func(context.Context) (mail string, err error) {
			if len(outbox) == 0 {
				return "", io.EOF
			}
			mail, outbox = outbox[0], outbox[1:]
			return mail, nil
		},
		ID: func(mail string) string { return mail },
		Handle: func(_ context.Context, mail string) error {
			fmt.Println("sent", mail)
			return nil
		},
	}

	mailer := staunch.Part{Name: "mail", Run: func(ctx context.Context) error {
		return boundary.Loop(ctx, svc.Boundary(), worker)
	}}
	fmt.Println(svc.Run(context.Background(), mailer))
	// Output:
	// sent welcome
	// sent receipt
	// <nil>
}
