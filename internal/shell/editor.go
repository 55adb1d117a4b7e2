// Package shell reads statements from a person at a terminal.
//
// An [Editor] holds a whole statement, of any number of lines, until its semicolon is entered. It completes
// names from a session, which it asks afresh each time, and keeps a history. It runs nothing: the terminal is in
// its ordinary mode between two reads, so that Ctrl-C is then a signal for the caller to handle.
package shell

import (
	"errors"
	"strings"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// Editor edits on the process's standard input and output, which must be a terminal.
type Editor struct{ line *readline.Shell }

// NewEditor returns an editor that also completes the given commands, which begin with a dot. It keeps its history
// in a file unless historyPath is empty. An error is of that file, and the editor works without it.
func NewEditor(session *engine.Session, commands []string, historyPath string) (*Editor, error) {
	line := readline.NewShell(inputrc.WithApp("tailrace"))
	line.Prompt.Primary(func() string { return "tailrace> " })
	line.AcceptMultiline = func(text []rune) bool { return Command(string(text)) != nil || sql.ReadDraft(string(text)).Ended }
	line.PasteTransformer = func(text string) string {
		return printer.Harmless(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	}
	line.Completer = func(text []rune, cursor int) readline.Completions {
		typed, choices := complete(session, commands, string(text[:cursor]), string(text[cursor:]))
		return menu(typed, choices)
	}
	for name, value := range map[string]bool{
		"enable-bracketed-paste": true, "completion-ignore-case": true, "menu-complete-display-prefix": true,
		"convert-meta": false, "output-meta": true,
		"cursor-position-probe": false, // keys that arrive with the terminal's answer would be lost
	} {
		line.Config.Vars[name] = value
	}
	for keys, action := range map[string]string{ // \M- and not \e, or the default binding would win
		`\M-[A`: "up-line-or-history", `\M-OA`: "up-line-or-history", `\M-[B`: "down-line-or-history", `\M-OB`: "down-line-or-history", `\C-i`: "menu-complete",
	} {
		line.Config.Binds["emacs"][inputrc.Unescape(keys)] = inputrc.Bind{Action: action}
	}
	insert := line.Keymap.Commands()["self-insert"]
	line.Keymap.Register(map[string]func(){"self-insert": func() { // the library's steps by columns, so too far past a wide character
		following := line.Line().Len() - line.Cursor().Pos()
		insert()
		line.Cursor().Set(line.Line().Len() - following)
	}})
	past, err := loadHistory(historyPath)
	line.History.Add("history", past)
	return &Editor{line}, err
}

func menu(typed string, choices []choice) readline.Completions {
	var items []readline.Completion
	for _, c := range choices {
		items = append(items, readline.Completion{Value: c.text, Display: c.text, Tag: c.kind})
	}
	completions := readline.CompleteRaw(items)
	completions.PREFIX = typed
	return completions
}

// Read returns statements that have ended, or a command. Ctrl-C gives empty text, and Ctrl-D gives [io.EOF].
func (e *Editor) Read() (string, error) {
	text, err := e.line.Readline()
	if errors.Is(err, readline.ErrInterrupt) {
		return "", nil
	}
	return text, err
}

// Command returns the name and the argument of a command to the shell itself, or nil if text is SQL.
// What people try first, a bare help, exit or quit, is a command too.
func Command(text string) []string {
	text = strings.TrimSuffix(strings.TrimSpace(text), ";")
	switch strings.ToLower(text) {
	case "help":
		text = ".help"
	case "exit", "quit", ".exit", `\q`:
		text = ".quit"
	}
	if !strings.HasPrefix(text, ".") {
		return nil
	}
	name, argument, _ := strings.Cut(text, " ")
	return []string{name, strings.TrimSpace(argument)}
}
