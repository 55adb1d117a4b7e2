package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tailrace-engine/tailrace/internal/format"
)

// maxFilesReported keeps a dataset with a bad row in every file from filling the screen.
const maxFilesReported = 10

// reportSkipped says how many rows a statement left out or gave a NULL, and which is the first of each file or function.
func reportSkipped(stderr io.Writer, files []format.Skipped) {
	var bad, passedOver, nulled []format.Skipped
	for _, file := range files {
		switch {
		case file.PassedOver:
			passedOver = append(passedOver, file)
		case file.Nulled:
			nulled = append(nulled, file)
		default:
			bad = append(bad, file)
		}
	}
	reportRows(stderr, "skipped %s", "bad row", "in this file", bad)
	reportRows(stderr, "skipped %s", "blank or title row", "in this file", passedOver)
	reportRows(stderr, "made %s NULL", "value", "of this function", nulled)
}

func reportRows(stderr io.Writer, deed, noun, where string, files []format.Skipped) {
	if len(files) == 0 {
		return
	}
	var total int64
	var details strings.Builder
	for i, file := range files {
		if total += file.Rows; i >= maxFilesReported {
			continue
		}
		details.WriteString("\n  " + visible([]rune(file.First.String())))
		if file.Rows > 1 {
			fmt.Fprintf(&details, " (and %d more %s)", file.Rows-1, where)
		}
	}
	if more := len(files) - maxFilesReported; more > 0 {
		details.WriteString("\n  and in " + english.Plural(more, "more file", ""))
	}
	_, _ = fmt.Fprintf(stderr, "tailrace: "+deed+"%s\n", english.Plural(int(total), noun, ""), &details) // there is nowhere else to complain
}
