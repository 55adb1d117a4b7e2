package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tailrace-engine/tailrace/internal/dashboard"
	"github.com/tailrace-engine/tailrace/internal/profile"
)

func newDashboardCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "dashboard [PROFILE]...",
		Short: "Show saved profiles in a browser",
		Long:  "Show saved profiles in a browser. To watch queries as they run, give --dashboard to tailrace sql or tailrace shell.",
		Args:  cobra.MaximumNArgs(dashboard.MaxSaved),
		RunE: func(command *cobra.Command, paths []string) error {
			server, err := dashboard.Start(new(profile.Registry), address)
			if err != nil {
				return failure{err}
			}
			defer server.Close()
			for _, path := range slices.Backward(paths) { // the last to be opened is listed first
				p, err := profile.Load(path)
				if err != nil {
					return failure{err}
				}
				server.Open(filepath.Base(path), p)
			}
			sayAndAwaitStop(command.OutOrStdout(), server.URL())
			return nil
		},
	}
	command.Flags().StringVar(&address, "address", dashboard.DefaultAddress, "listen at `HOST:PORT`; port 0 is any that is free")
	return command
}

// addDashboard gives --dashboard to a command that runs a job. If it lingers, a person at a terminal
// can go on looking once the job has ended.
func (f *sqlFlags) addDashboard(command *cobra.Command, lingers bool) {
	address := command.Flags().String("dashboard", "", "show the queries in a browser, at `HOST:PORT` if that is given")
	command.Flags().Lookup("dashboard").NoOptDefVal = dashboard.DefaultAddress
	runJob := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if !command.Flags().Changed("dashboard") {
			return runJob(command, args)
		}
		f.queries = new(profile.Registry)
		server, err := dashboard.Start(f.queries, *address)
		if err != nil {
			return failure{err}
		}
		defer server.Close()
		stderr := command.ErrOrStderr()
		_, _ = fmt.Fprintln(stderr, "tailrace: the dashboard is at", server.URL())
		stopped, release := untilStopped()
		defer release()
		err = runJob(command, args)
		if _, watched := terminalOf(stderr); lingers && watched && stopped.Err() == nil && len(f.queries.List()) > 0 {
			if err != nil {
				complain(stderr, err)
			}
			sayAndAwaitStop(stderr, "tailrace: the dashboard stays until Ctrl-C")
		}
		return err
	}
}

func untilStopped() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}

// sayAndAwaitStop listens before it speaks, so that whoever reads the line can stop us cleanly.
func sayAndAwaitStop(w io.Writer, line string) {
	stopped, release := untilStopped()
	defer release()
	_, _ = fmt.Fprintln(w, line)
	<-stopped.Done()
}
