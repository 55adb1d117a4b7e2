package textfile

import (
	"bytes"
	"sync"
)

// lineMark is the number of the line that an offset is in. LF, CRLF and a bare CR each end a line.
type lineMark struct {
	offset, line int64
	afterCR      bool
}

// after returns the mark at the other end of text, which starts at m.
func (m lineMark) after(text []byte) lineMark {
	if len(text) == 0 {
		return m
	}
	breaks := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		breaks += returns - bytes.Count(text, []byte("\r\n"))
	}
	if m.afterCR && text[0] == '\n' {
		breaks--
	}
	return lineMark{m.offset + int64(len(text)), m.line + int64(breaks), text[len(text)-1] == '\r'}
}

// lineIndex remembers a mark for each block of a seekable file that has been counted, so that however
// many readers ask for line numbers, the file is passed over once.
type lineIndex struct {
	mu    sync.Mutex
	marks []lineMark
}

// Line returns the number, from 1, of the line that holds an offset. That must be among the bytes that
// the buffer has held since it was last filled. The first call may read all of the file before it.
func (b *Buffer) Line(offset int64) (int64, error) {
	if b.baseLine.line == 0 {
		mark, err := b.countToBase()
		if err != nil {
			return 0, err
		}
		b.baseLine = mark
	}
	return b.markAt(offset).line, nil
}

func (b *Buffer) markAt(offset int64) lineMark {
	if b.lastLine.offset <= b.base || b.lastLine.offset > offset {
		b.lastLine = b.baseLine
	}
	b.lastLine = b.lastLine.after(b.block[b.lastLine.offset-b.base : offset-b.base])
	return b.lastLine
}

func (b *Buffer) countToBase() (lineMark, error) {
	index := &b.file.lines
	index.mu.Lock()
	defer index.mu.Unlock()
	if index.marks == nil {
		index.marks = []lineMark{{line: 1}}
	}
	block := b.account.Alloc(blockBytes)
	defer b.account.Free(block)
	mark := index.marks[min(int(b.base/blockBytes), len(index.marks)-1)]
	for mark.offset < b.base {
		if err := b.ctx.Err(); err != nil {
			return mark, err
		}
		text := block[:min(blockBytes, b.base-mark.offset)]
		if n, err := b.stored.ReadAt(text, mark.offset+b.file.markBytes); n < len(text) {
			return mark, err
		}
		if mark = mark.after(text); len(text) == blockBytes {
			index.marks = append(index.marks, mark)
		}
	}
	return mark, nil
}
