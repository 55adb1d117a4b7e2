package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/profile"
)

// sqlFlags is the command line of tailrace sql or tailrace shell, as typed.
type sqlFlags struct {
	file        string
	tables      []string
	format      string
	threads     int
	memoryLimit string
	spillDir    string
	spillLimit  string
	profile     string
	cpuProfile  string
	ray         rayFlags

	queries *profile.Registry // that a dashboard shows
}

func newSQLCommand() *cobra.Command {
	var f sqlFlags
	command := &cobra.Command{
		Use:   "sql [QUERY | -f FILE]",
		Short: "Run SQL statements, separated by semicolons",
		Example: `  tailrace sql "SELECT count(*) FROM 'data/*.parquet'"
  tailrace sql -f report.sql --table orders=data/orders --format csv`,
		RunE: func(command *cobra.Command, args []string) error {
			job, err := f.job(command, args)
			if err != nil {
				return err
			}
			if err := job.run(command.OutOrStdout(), command.ErrOrStderr()); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	f.addAll(command)
	f.addDashboard(command, true)
	return command
}

// addAll gives a command the flags that job reads.
func (f *sqlFlags) addAll(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.file, "file", "f", "", "read the statements from `FILE`, or from standard input if it is -")
	flags.StringArrayVar(&f.tables, "table", nil, "name a file, directory or glob, as `NAME=PATH` (repeatable)")
	flags.StringVar(&f.format, "format", "table", "print results as `FORMAT`: table, csv or jsonl")
	f.addSettings(command)
	flags.StringVar(&f.profile, "profile", "", "save the profile of the last query to `FILE`, as JSON for the dashboard")
	flags.StringVar(&f.cpuProfile, "cpuprofile", "", "write a CPU profile to `FILE`")
	flags.Lookup("cpuprofile").Hidden = true
}

// addSettings gives a command the flags that settings reads.
func (f *sqlFlags) addSettings(command *cobra.Command) {
	flags := command.Flags()
	flags.IntVar(&f.threads, "threads", 0, "use `N` threads (default one for each CPU)")
	flags.StringVar(&f.memoryLimit, "memory-limit", "", "keep within `SIZE`, such as 256MiB or 4GB (default 80% of memory)")
	flags.StringVar(&f.spillDir, "spill-dir", "", "spill to files in `DIR` (default the temporary directory)")
	flags.StringVar(&f.spillLimit, "spill-limit", "", "spill at most `SIZE` to disk (default no limit)")
	f.ray.add(command)
}

// job checks the command line, and returns the work that it asks for.
func (f *sqlFlags) job(command *cobra.Command, args []string) (j *job, err error) {
	j = &job{format: f.format, profile: f.profile, cpuProfile: f.cpuProfile, ray: f.ray}
	if err := checkFormat(f.format); err != nil {
		return nil, fmt.Errorf("--%w", err)
	}
	if j.settings, err = f.settings(command.Flags().Changed); err != nil {
		return nil, err
	}
	if j.tables, err = parseTables(f.tables); err != nil {
		return nil, err
	}
	j.settings.Storage.Stdin, j.settings.Storage.TempDir = command.InOrStdin(), f.spillDir
	j.script, err = f.script(args, command.InOrStdin())
	return j, err
}

func (f *sqlFlags) settings(given func(flag string) bool) (engine.Settings, error) {
	settings := engine.Settings{Threads: f.threads, SpillDir: f.spillDir, Queries: f.queries}
	if given("threads") && (f.threads < 1 || f.threads > engine.MaxThreads) {
		return settings, fmt.Errorf("--threads %d is out of range: give a number from 1 to %d", f.threads, engine.MaxThreads)
	}
	for _, size := range []struct {
		flag, text string
		into       *int64
	}{{"memory-limit", f.memoryLimit, &settings.MemoryLimit}, {"spill-limit", f.spillLimit, &settings.SpillLimit}} {
		var err error
		if *size.into, err = engine.ParseSize(size.text); err != nil && given(size.flag) {
			return settings, fmt.Errorf("--%s %q is not a usable size: give one such as 256MiB or 4GB", size.flag, size.text)
		}
	}
	if given("spill-dir") {
		if err := os.MkdirAll(f.spillDir, 0o700); err != nil {
			return settings, fmt.Errorf("--spill-dir %q is not a usable directory: %w", f.spillDir, err)
		}
	}
	return settings, f.ray.check(given)
}

// parseTables returns the path for each name.
func parseTables(flags []string) (map[string]string, error) {
	tables := map[string]string{}
	for _, flag := range flags {
		name, path, _ := strings.Cut(flag, "=")
		if name == "" || path == "" {
			return nil, fmt.Errorf("--table %q is not of the form NAME=PATH", flag)
		}
		if _, taken := tables[name]; taken {
			return nil, fmt.Errorf("--table gives the name %q twice", name)
		}
		tables[name] = path
	}
	return tables, nil
}

// maxScript is far above any SQL that people or programs write, and stops a data file given by mistake.
const maxScript = 64 << 20

func (f *sqlFlags) script(args []string, stdin io.Reader) (string, error) {
	switch {
	case len(args) > 1:
		return "", fmt.Errorf("expected one query but got %d arguments: put quotes around it", len(args))
	case len(args) == 1 && f.file != "":
		return "", errors.New("give a query or -f FILE, but not both")
	case len(args) == 1:
		return args[0], nil
	case f.file == "":
		return "", errors.New("give a query, or -f FILE, or -f - to read standard input")
	}
	script, err := readScript(f.file, stdin)
	if err != nil {
		return "", failure{err}
	}
	return script, nil
}

func readScript(path string, source io.Reader) (string, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close() //nolint:errcheck // it is only read
		source = file
	}
	text, err := io.ReadAll(io.LimitReader(source, maxScript+1))
	if len(text) > maxScript {
		return "", fmt.Errorf("%s: the SQL text is over the limit of %s", path, humanize.IBytes(maxScript))
	}
	return strings.TrimPrefix(string(text), "\ufeff"), err // some editors begin a file with a byte order mark
}
