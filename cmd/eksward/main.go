// Command eksward keeps Amazon EKS clusters as their specs describe them.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/eksward/eksward/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:], cli.System()))
}
