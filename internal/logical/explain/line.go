package explain

import "strings"

// Line is one operator of a printed plan. Its text may have several lines, which are indented alike.
type Line struct {
	Text     string
	Children []Line
}

// String draws the tree, each line ending in a newline.
func (l Line) String() string {
	var out strings.Builder
	l.draw(&out, "", "")
	return out.String()
}

func (l Line) draw(out *strings.Builder, first, rest string) {
	detail := rest + "│  "
	if len(l.Children) == 0 {
		detail = rest + "   "
	}
	out.WriteString(first + strings.ReplaceAll(l.Text, "\n", "\n"+detail) + "\n")
	for i, child := range l.Children {
		if i < len(l.Children)-1 {
			child.draw(out, rest+"├─ ", rest+"│  ")
		} else {
			child.draw(out, rest+"└─ ", rest+"   ")
		}
	}
}
