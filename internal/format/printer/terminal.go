package printer

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Width returns how many columns of a terminal text takes.
func Width(text string) int { return uniseg.StringWidth(text) }

// Harmless returns text with an escape in place of each character that a terminal would act on, but for line feeds and tabs.
func Harmless(text string) string { return escape(text, "\n\t") }

func escape(text, except string) string {
	var escaped strings.Builder
	for _, r := range text {
		if (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) && !strings.ContainsRune(except, r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// Terminal makes [Harmless] what is written through it. No write may end within a character, and no printer's does.
type Terminal struct{ io.Writer }

func (t Terminal) Write(p []byte) (int, error) {
	if _, err := io.WriteString(t.Writer, Harmless(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// squeeze leaves out as much of the middle of text as makes it fit.
func squeeze(text string, width int) string {
	if Width(text) <= width {
		return text
	}
	var letters []string
	for each := uniseg.NewGraphemes(text); each.Next(); {
		letters = append(letters, each.Str())
	}
	head, tail := 0, len(letters)
	for room := width - Width(ellipsis); ; {
		fromHead := head <= len(letters)-tail
		next := tail - 1
		if fromHead {
			next = head
		}
		if room -= Width(letters[next]); room < 0 {
			return strings.Join(slices.Concat(letters[:head], []string{ellipsis}, letters[tail:]), "")
		}
		if fromHead {
			head++
		} else {
			tail--
		}
	}
}

// gutter is what a column takes besides its text: a space on each side, and a rule.
const gutter = 3

// fit shares the width of a screen among columns, which each need some and want more. A column that gets none is
// left out: those are in the middle, and never the first.
func fit(screen int, needs, wants []int) []int {
	widths, room := make([]int, len(needs)), screen+1
	place := func(i int) bool {
		if needs[i]+gutter > room {
			return false
		}
		widths[i], room = needs[i], room-needs[i]-gutter
		return true
	}
	total := 0
	for _, need := range needs {
		total += need + gutter
	}
	if total > room && len(needs) > 1 {
		room -= Width(ellipsis) + gutter
	}
	for n := range needs {
		i := n / 2 // the first, the last, the second, and so on
		if n%2 == 1 {
			i = len(needs) - 1 - i
		}
		if !place(i) {
			break
		}
	}
	if len(widths) > 0 && widths[0] == 0 {
		widths[0], room = max(room-gutter, 1), 0
	}
	for grew := true; grew; {
		grew = false
		for i := range widths {
			if room > 0 && 0 < widths[i] && widths[i] < wants[i] {
				widths[i], room, grew = widths[i]+1, room-1, true
			}
		}
	}
	return widths
}
