// Tailrace queries files from the command line.
//
// Results go to standard output and all else to standard error. The exit status is 0 on success, 1 for an
// error in a query or its data, and 2 for a mistake in the command line.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tailrace-engine/tailrace/internal/cluster/ray"
	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	builtin.Preload()
	engine.PaceHeap()
	ray.ServeIfWorker(ray.Functions{})
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// failure marks an error of a command that was used correctly. Any other error is a mistake in usage.
type failure struct{ error }

func newRootCommand(stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:               "tailrace",
		Short:             "Tailrace is a data engine for tables in files",
		RunE:              func(*cobra.Command, []string) error { return errors.New("no command given") },
		PersistentPreRunE: func(*cobra.Command, []string) error { return setUpLog(stderr) },
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(newSQLCommand(), newShellCommand(), newTransformCommand(), newServeCommand(), newDashboardCommand(), newReplayCommand(), newVersionCommand())
	return root
}

// run carries out a command line and returns its exit status.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand(stderr)
	root.SetArgs(shieldComments(args))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	complain(stderr, err)
	if errors.As(err, new(failure)) {
		return exitFailure
	}
	root.PrintErrf("Run '%s --help' for usage.\n", command.CommandPath())
	return exitUsage
}

// complain prints an error, which may quote any data, without its secrets or control characters.
func complain(stderr io.Writer, err error) {
	_, _ = fmt.Fprintln(stderr, "tailrace:", printer.Harmless(storage.Redact(err.Error()))) // there is nowhere else to complain
}

// shieldComments puts a space before a query that begins with an SQL comment, which would pass for a flag.
func shieldComments(args []string) []string {
	shielded := make([]string, len(args))
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && strings.ContainsAny(name, " \n") && strings.Contains(arg, "\n") {
			arg = " " + arg
		}
		shielded[i] = arg
	}
	return shielded
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "tailrace %s %s %s/%s\n", wire.Release, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			if err != nil {
				return failure{err}
			}
			return nil
		},
	}
}
