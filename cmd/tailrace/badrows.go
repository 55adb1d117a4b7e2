package main

import (
	"fmt"
	"io"

	"github.com/tailrace-engine/tailrace/internal/format"
)

// maxFilesReported keeps a dataset with a bad row in every file from filling the screen.
const maxFilesReported = 10

// reportSkipped says how many rows a statement left out, and where.
func reportSkipped(stderr io.Writer, files []format.Skipped) {
	if len(files) == 0 {
		return
	}
	var total int64
	details := ""
	for i, file := range files {
		if total += file.Rows; i < maxFilesReported {
			details += fmt.Sprintf("  %d in %s\n", file.Rows, visible([]rune(describe(file))))
		}
	}
	if len(files) > maxFilesReported {
		details += fmt.Sprintf("  and others, in %d files in all\n", len(files))
	}
	noun := "rows"
	if total == 1 {
		noun = "row"
	}
	_, _ = fmt.Fprintf(stderr, "tailrace: skipped %d bad %s\n%s", total, noun, details) // there is nowhere else to complain
}

func describe(file format.Skipped) string {
	if file.Rows > 1 {
		file.First.File += ", the first"
	}
	return file.First.String()
}
