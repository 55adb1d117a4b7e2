package main

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tailrace-engine/tailrace/internal/format/printer"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// excerptReach is how many characters of a long line are shown on each side of the caret.
const excerptReach = 60

// withExcerpt adds to an error that has a position the line of script that it is on, and a caret under the place.
func withExcerpt(err error, script string) error {
	var mistake *unbound.Error
	if !errors.As(err, &mistake) || mistake.Pos.Line < 1 {
		return err
	}
	lines := strings.SplitN(script, "\n", mistake.Pos.Line+1)
	if mistake.Pos.Line > len(lines) {
		return err
	}
	text := strings.TrimSuffix(lines[mistake.Pos.Line-1], "\r")
	if storage.Redact(text) != text { // an excerpt could cut a URL so that its secret is no longer recognised
		return err
	}
	line := []rune(text)
	at := min(max(mistake.Pos.Column-1, 0), len(line))
	before, after := visible(line[max(0, at-excerptReach):at]), visible(line[at:min(len(line), at+excerptReach)])
	if at > excerptReach {
		before = "..." + before
	}
	if len(line) > at+excerptReach {
		after += "..."
	}
	return fmt.Errorf("%w\n  %s%s\n  %s^", err, before, after, strings.Repeat(" ", printer.Width(before)))
}

// visible makes each tab or other control character one space, so that the caret lines up.
func visible(text []rune) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(text))
}
