package textfile

import (
	"bufio"
	"io"
)

// Comments says which lines a file's text leaves out: those that start with Mark, outside quotes.
type Comments struct{ Mark, Quote, Escape byte }

type uncommented struct {
	Comments
	text                               *bufio.Reader
	midLine, dropping, quoted, escaped bool
}

func (c Comments) without(text io.Reader) io.Reader {
	if c.Mark == 0 {
		return text
	}
	return &uncommented{Comments: c, text: bufio.NewReader(text)}
}

func (u *uncommented) Read(p []byte) (n int, err error) {
	for n < len(p) {
		b, err := u.text.ReadByte()
		if err != nil {
			return n, err
		}
		if u.dropping || !u.midLine && b == u.Mark {
			u.dropping = b != '\n'
			continue
		}
		u.quoted = u.quoted != (b == u.Quote && !u.escaped)
		u.escaped = u.quoted && !u.escaped && b == u.Escape && b != u.Quote
		u.midLine = u.quoted || b != '\n'
		p[n] = b
		n++
	}
	return n, nil
}
