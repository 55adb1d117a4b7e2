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

// reportSkipped says how many rows a statement left out, and where the first of each file is.
func reportSkipped(stderr io.Writer, files []format.Skipped) {
	var bad, passedOver []format.Skipped
	for _, file := range files {
		if file.PassedOver {
			passedOver = append(passedOver, file)
		} else {
			bad = append(bad, file)
		}
	}
	reportRows(stderr, "bad row", bad)
	reportRows(stderr, "blank or title row", passedOver)
}

func reportRows(stderr io.Writer, noun string, files []format.Skipped) {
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
			fmt.Fprintf(&details, " (and %d more in this file)", file.Rows-1)
		}
	}
	if more := len(files) - maxFilesReported; more > 0 {
		details.WriteString("\n  and in " + english.Plural(more, "more file", ""))
	}
	_, _ = fmt.Fprintf(stderr, "tailrace: skipped %s%s\n", english.Plural(int(total), noun, ""), &details) // there is nowhere else to complain
}
