package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/server"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// lastCall is how long calls get to clean up after they are cancelled. One may be stuck in a system call.
const lastCall = 3 * time.Second

func newServeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the engine for the Python package, until standard input ends",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := serve(command.InOrStdin(), command.OutOrStdout()); err != nil {
				return failure{err}
			}
			return nil
		},
	}
}

// serve prints a greeting, with the address of a socket that only this user can reach, and answers on that.
func serve(stdin io.Reader, stdout io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // Python may be gone before the greeting
	listener, remove, err := wire.Listen()
	if err != nil {
		return err
	}
	defer remove()
	if err := json.NewEncoder(stdout).Encode(map[string]string{"release": wire.Release, "address": listener.Addr().String()}); err != nil {
		return err
	}
	go func() { // the pipe closes however its other end dies
		defer stop()
		_, _ = io.Copy(io.Discard, stdin)
	}()
	served := make(chan error, 1)
	go func() {
		session := engine.NewSession(engine.Settings{})
		err := server.Serve(ctx, listener, session, engine.LimitHeap)
		session.Close()
		served <- err
	}()
	context.AfterFunc(ctx, func() {
		time.AfterFunc(lastCall, func() { served <- errors.New("a query did not stop in time") })
	})
	return <-served
}
