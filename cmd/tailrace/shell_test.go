//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"
	"golang.org/x/term"
)

// console is the command in a pseudo-terminal of 80 columns, with an emulator as its screen.
type console struct {
	*exec.Cmd
	t       *testing.T
	keys    *os.File
	screen  vt10x.Terminal
	changed chan struct{}

	mu      sync.Mutex
	printed strings.Builder
	prompts int // how many the test has asked for
}

func openConsole(t *testing.T, history string, args ...string) *console {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // only turns a hang into a failure
	c := &console{Cmd: exec.CommandContext(ctx, os.Args[0], args...), t: t, changed: make(chan struct{}, 1)}
	c.Env = append(os.Environ(), asCommand+"=1", "TERM=xterm", "INPUTRC="+os.DevNull, "TAILRACE_HISTORY="+history)
	var err error
	if c.keys, err = pty.StartWithSize(c.Cmd, &pty.Winsize{Cols: 80, Rows: 100}); err != nil {
		t.Fatal(err)
	}
	c.screen = vt10x.New(vt10x.WithSize(80, 100), vt10x.WithWriter(c.keys))
	go func() {
		defer close(c.changed)
		for output := bufio.NewReader(c.keys); ; {
			r, _, err := output.ReadRune()
			if err != nil {
				return
			}
			c.mu.Lock()
			c.printed.WriteRune(r)
			_, _ = io.WriteString(c.screen, string(r))
			c.mu.Unlock()
			select {
			case c.changed <- struct{}{}:
			default:
			}
		}
	}()
	t.Cleanup(func() { cancel(); _ = c.Wait(); _ = c.keys.Close() })
	return c
}

var blankEnds = regexp.MustCompile(`(?m) +$`)

// pasteOn is what the editor sends once for each prompt, when it has taken the keyboard from the terminal's driver.
const pasteOn = "\x1b[?2004h"

// await returns when the screen matches a pattern, in which $ is the end of what is on it.
func (c *console) await(pattern string) {
	c.t.Helper()
	for wanted, open := regexp.MustCompile("(?s)"+pattern), true; ; _, open = <-c.changed {
		c.mu.Lock()
		shown := strings.TrimSpace(blankEnds.ReplaceAllString(c.screen.String(), ""))
		prompts := strings.Count(c.printed.String(), pasteOn)
		c.mu.Unlock()
		if prompts >= c.prompts && wanted.MatchString(shown) {
			return
		} else if !open {
			c.t.Fatalf("the screen never matched %q:\n%s", pattern, shown)
		}
	}
}

// press types keys, and waits for the screen to match.
func (c *console) press(keys, pattern string) {
	c.t.Helper()
	if _, err := c.keys.WriteString(keys); err != nil {
		c.t.Fatal(err)
	}
	c.await(pattern)
}

// enter types keys that end an entry, and waits for the next prompt, with a pattern just above it. The screen alone
// would not do: an old prompt looks new while it is redrawn, and keys that are typed between two prompts are echoed.
func (c *console) enter(keys, pattern string) {
	c.t.Helper()
	c.prompts++
	c.press(keys, pattern+`tailrace>$`)
}

// ended returns all that the command printed.
func (c *console) ended(status int) string {
	c.t.Helper()
	if _ = c.Wait(); c.ProcessState.ExitCode() != status {
		c.t.Errorf("ended with %v", c.ProcessState)
	}
	for range c.changed { //nolint:revive // until all is read
	}
	return c.printed.String()
}

const (
	up, left, ctrlC, ctrlD   = "\x1b[A", "\x1b[D", "\x03", "\x04"
	ctrlE, ctrlR, backspace  = "\x05", "\x12", "\x7f"
	beginPaste, endPaste, ok = "\x1b[200~", "\x1b[201~", `Time: \d+\.\d{3} s\n`
)

func TestTheShellEditsSeveralLinesAndRemembersThem(t *testing.T) {
	history := filepath.Join(t.TempDir(), "new", "history")
	c := openConsole(t, history, "shell", "--format", "csv")
	c.enter("", "")
	c.press("SELECT 'a;\r", `SELECT 'a;`)
	c.enter("b' AS x,\r6 * 7 AS y;\r", `x,y\n"a;\nb",42\n`+ok)
	c.enter("SELECT 'ad' AS w;"+strings.Repeat(left, 8)+"日本é"+ctrlE+"\r", `w\na日本éd\n`+ok)
	c.enter("SELECT 'https://host/a?X-Amz-Signature=secret' AS u;\r", `u\nhttps.*`+ok)
	c.enter(beginPaste+"SELECT 1 AS a;\r\tSELECT 2 AS b;"+endPaste+"\r", `a\n1\nb\n2\n`+ok)
	c.press(ctrlD, "")
	c.ended(0)

	c = openConsole(t, history, "shell", "--format", "csv")
	c.enter("", "")
	c.press(up, `SELECT 2 AS b;$`)
	c.enter(up+ctrlE+backspace+backspace+"z;\r", `z\n1\nb\n2\n`+ok) // within an entry, the arrow moves a line
	c.press(ctrlR+"6 ", `6 \* 7`)
	c.enter("\r", `b",42\n`+ok)
	c.press("exit\r", "")
	c.ended(0)
	if saved, _ := os.ReadFile(history); strings.Contains(string(saved), "secret") || !strings.Contains(string(saved), "日本") {
		t.Errorf("the history is %s", saved)
	}
}

func TestTheShellCompletes(t *testing.T) {
	c := openConsole(t, "", "shell", `CREATE VIEW odd AS SELECT 5 AS "two words"`, "--table", "orders="+orders)
	c.enter("", "")
	for keys, want := range map[string]string{
		"SELECT * FROM ORD\t": "SELECT * FROM orders", "SELECT max(quantit\t": "SELECT max(quantity", "SELECT date_tru\t": "SELECT date_trunc",
		"FROM odd WHERE \"tw\t": `FROM odd WHERE "two words"`, "SET thr\t": "SET threads", ".tim\t": ".timer", "EXPL\t": "EXPLAIN",
		"FROM '../../examples/orders.p\t": "FROM '" + orders + "'", "FROM '" + orders + "' o WHERE o.ci\t": "FROM '" + orders + "' o WHERE o.city",
	} {
		c.press(keys, "tailrace> "+regexp.QuoteMeta(want)+"$")
		c.enter(ctrlC, "")
	}
	c.press("FROM orders WHERE \t", `columns.*city.*quantity`)
}

func TestCtrlCStopsOnlyTheQuery(t *testing.T) {
	c := openConsole(t, "", "shell")
	c.enter("", "")
	c.enter("CREATE TABLE kept AS SELECT 41 AS n;\r", ok)
	c.press("SELECT 'started'; SELECT count(*) FROM range(1000000000000000) WHERE range % 7 = 9;\r", `\(1 row\)`)
	c.enter(ctrlC, `tailrace: interrupted\n`)
	c.enter("SELECT nn FROM kept;\r", `did you mean "n"\?\n  SELECT nn FROM kept;\n         \^\n`)
	c.enter("FROM read_csv('-');\r", `the shell.s own.*`)
	c.enter(".timer off\r", `off\n`)
	c.enter(".format jsonl\r", `jsonl\n`)
	c.enter("SELECT n + 1 AS m FROM kept;\r", `\{"m":42\}\n`)
	c.enter(".read ../../examples/missing.sql\r", `no such file.*`)
	c.enter(".nonsense\r", `unknown command .nonsense.*`)

	raw, _ := term.GetState(int(c.keys.Fd()))
	_ = c.Process.Signal(syscall.SIGTERM)
	c.ended(0)
	if after, err := term.GetState(int(c.keys.Fd())); err == nil && *after == *raw {
		t.Error("the terminal was left as the editor had it")
	}
}

func TestWhatATerminalIsSent(t *testing.T) {
	const hostile = `chr(27) || ']0;title' || chr(7) || chr(155) || '2J'`
	for _, args := range [][]string{
		{"SELECT " + hostile}, {"SELECT " + hostile, "--format=csv"}, {"SELECT " + hostile, "--format=jsonl"},
		{"EXPLAIN SELECT " + hostile}, {"SELECT (" + hostile + ")::INT"}, {"SELECT \"\x1b]0;title\a\""},
	} {
		c := openConsole(t, "", append([]string{"sql"}, args...)...)
		_ = c.Wait()
		printed := c.ended(c.ProcessState.ExitCode()) // with codes of our own, if it was slow enough for progress bars
		if strings.Contains(printed, "\x1b]") || strings.ContainsAny(printed, "\a\u009b") || !strings.Contains(printed, "]0;title") {
			t.Errorf("%q printed %q", args, printed)
		}
	}
	c := openConsole(t, "", "sql", "SELECT *, repeat('long ', 30) AS note FROM '"+orders+"' a, '"+orders+"' b LIMIT 1")
	c.await(`^[^\n]*│ note\n[^\n]*│ VARCHAR\n[─┼]+\n[^\n]*…[^\n]*long\n\(1 row; \d+ columns, \d shown\)$`)
}

func TestAShellWithoutATerminalRunsItsInput(t *testing.T) {
	if status, stdout, stderr := runWith(t, "SELECT 1 AS a;\nSELECT 2 AS b", "shell", "--format", "csv"); status != 0 || stdout != "a\n1\nb\n2\n" {
		t.Errorf("status %d, output %q, errors %q", status, stdout, stderr)
	}
}
