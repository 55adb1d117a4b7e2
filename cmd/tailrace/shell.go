package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/shell"
)

const shellHelp = `End a statement with a semicolon. Tab completes, Ctrl-R searches the history, and Ctrl-C stops a query.

  .format table|csv|jsonl   choose how results are printed
  .read FILE                run the statements in a file
  .tables                   list the tables and views
  .timer on|off             show how long each entry takes
  .quit                     leave, as Ctrl-D does
`

func newShellCommand() *cobra.Command {
	var f sqlFlags
	command := &cobra.Command{
		Use:     "shell [QUERY | -f FILE]",
		Short:   "Type SQL at a prompt, after running any that is given",
		Example: `  tailrace shell --table orders=data/orders`,
		RunE: func(command *cobra.Command, args []string) error {
			_, typed := terminalOf(command.InOrStdin())
			if _, seen := terminalOf(command.OutOrStdout()); typed && (!seen || f.file == "-") {
				return errors.New("the shell needs the terminal for both input and output: use tailrace sql with a pipe or a file")
			}
			if len(args) == 0 && f.file == "" && typed {
				args = []string{""}
			} else if len(args) == 0 && f.file == "" {
				f.file = "-"
			}
			job, err := f.job(command, args)
			if err != nil {
				return err
			}
			if stdout, stderr := command.OutOrStdout(), command.ErrOrStderr(); typed {
				job.settings.Storage.Stdin = takenInput{}
				err = job.inSession(context.Background(), func(session *engine.Session) error {
					return (&prompt{job: job, session: session, stdout: stdout, stderr: stderr}).run()
				})
			} else {
				err = job.run(stdout, stderr)
			}
			if err != nil {
				return failure{err}
			}
			return nil
		},
	}
	f.addAll(command)
	f.addDashboard(command, false)
	return command
}

// takenInput is standard input as the shell's queries see it.
type takenInput struct{}

func (takenInput) Read([]byte) (int, error) {
	return 0, errors.New("standard input is the shell's own: read from a file")
}

// prompt is a running shell.
type prompt struct {
	*job
	session        *engine.Session
	stdout, stderr io.Writer
	untimed, quit  bool
}

func (p *prompt) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // so that one Ctrl-C too many does not lose the session
	ordinary, err := term.GetState(int(os.Stdin.Fd()))
	if err != nil {
		return err
	}
	defer term.Restore(int(os.Stdin.Fd()), ordinary) //nolint:errcheck // for a signal that comes during a read; the terminal may be gone

	editor, err := shell.NewEditor(p.session, slices.Sorted(maps.Keys(p.commands())), historyPath())
	if err != nil {
		complain(p.stderr, fmt.Errorf("the history will not be saved: %w", err))
	}
	_, _ = fmt.Fprintln(p.stderr, "Tailrace shell. Enter .help for help.")
	p.enter(ctx, p.script)
	for !p.quit && ctx.Err() == nil {
		entries := make(chan string, 1)
		go func() { // ends with the process, if a signal comes first
			text, err := editor.Read()
			if err != nil {
				text = ".quit"
			}
			entries <- text
		}()
		select {
		case text := <-entries:
			p.enter(ctx, text)
		case <-ctx.Done():
		}
	}
	return nil
}

// historyPath is empty for no file.
func historyPath() string {
	path, given := os.LookupEnv("TAILRACE_HISTORY")
	if dir, err := os.UserConfigDir(); !given && err == nil {
		path = filepath.Join(dir, "tailrace", "history.jsonl")
	}
	return path
}

// enter carries out an entry, which Ctrl-C stops, and says what went wrong.
func (p *prompt) enter(ctx context.Context, text string) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	var err error
	if words := shell.Command(text); words == nil {
		err = p.timed(ctx, text)
	} else if command := p.commands()[words[0]]; command != nil {
		err = command(ctx, words[1])
	} else {
		err = fmt.Errorf("unknown command %s: enter .help for the list", words[0])
	}
	if err != nil && ctx.Err() != nil {
		_, _ = fmt.Fprintln(p.stderr) // after the terminal's own ^C
		err = errors.New("interrupted")
	}
	if err != nil {
		complain(p.stderr, err)
	}
}

func (p *prompt) timed(ctx context.Context, script string) error {
	start := time.Now()
	err := p.execute(ctx, p.session, script, p.stdout, p.stderr)
	if err == nil && !p.untimed && strings.TrimSpace(script) != "" {
		_, err = fmt.Fprintf(p.stderr, "Time: %.3f s\n", time.Since(start).Seconds())
	}
	return err
}

func (p *prompt) commands() map[string]func(ctx context.Context, argument string) error {
	return map[string]func(context.Context, string) error{
		".help": func(context.Context, string) error {
			_, err := io.WriteString(p.stderr, shellHelp)
			return err
		},
		".quit":   func(context.Context, string) error { p.quit = true; return nil },
		".tables": func(ctx context.Context, _ string) error { return p.timed(ctx, "SHOW TABLES") },
		".format": func(_ context.Context, format string) (err error) {
			if err = checkFormat(format); err == nil {
				p.format = format
			}
			return err
		},
		".timer": func(_ context.Context, state string) error {
			if state != "on" && state != "off" {
				return errors.New("give .timer on or .timer off")
			}
			p.untimed = state == "off"
			return nil
		},
		".read": func(ctx context.Context, path string) error {
			script, err := readScript(strings.Trim(path, `'"`), takenInput{})
			if err != nil {
				return err
			}
			return p.timed(ctx, script)
		},
	}
}
