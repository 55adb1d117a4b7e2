package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/server"
)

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

// serve prints the address of a socket that only this user can reach, and answers on it.
func serve(stdin io.Reader, stdout io.Writer) error {
	dir, err := os.MkdirTemp("", "tailrace-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // nobody is left to tell
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(stdout, listener.Addr()); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() { // the pipe closes however its other end dies
		defer cancel()
		_, _ = io.Copy(io.Discard, stdin)
	}()
	session := engine.NewSession(engine.Settings{})
	defer session.Close()
	return server.Serve(ctx, listener, session)
}
