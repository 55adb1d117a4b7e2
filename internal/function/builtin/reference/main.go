// Command reference writes the function reference, in Markdown, to the file that its argument names.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function/builtin"
)

const introduction = `<!-- Generated from the declarations in internal/function by "make generate". Do not edit. -->

# Functions

SQL calls a function by its name, in any case. Go calls it with ` + "`tailrace.Call(name, arguments...)`" + `.
A NULL argument gives NULL, unless the entry says otherwise. Arguments in square brackets are optional.

Put SELECT before an example to run it. The tests run every one, and compare it with DuckDB where that has the
function.

`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reference FILE")
	}
	page, families := bytes.NewBufferString(introduction), builtin.Families()
	for _, family := range families {
		anchor := strings.NewReplacer(" ", "-", ",", "").Replace(strings.ToLower(family.Title))
		fmt.Fprintf(page, "- [%s](#%s)\n", family.Title, anchor)
	}
	for _, family := range families {
		writeFamily(page, family)
	}
	if err := os.WriteFile(os.Args[1], page.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}

func writeFamily(page *bytes.Buffer, family builtin.Family) {
	fmt.Fprintf(page, "\n## %s\n\n", family.Title)
	if family.Notes != "" {
		fmt.Fprintf(page, "%s\n\n", family.Notes)
	}
	page.WriteString("| Function | Description | Example | Result |\n|---|---|---|---|\n")
	entries := family.Entries()
	slices.SortStableFunc(entries, func(a, b builtin.Entry) int { return strings.Compare(a.Name, b.Name) })
	for _, entry := range entries {
		for _, cell := range []string{code(entry.Usage), description(entry), code(entry.Example), code(entry.Result)} {
			fmt.Fprintf(page, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		page.WriteString("|\n")
	}
}

func description(entry builtin.Entry) string {
	text := strings.ReplaceAll(entry.Summary, "\n", " ")
	if entry.Difference != "" {
		text += " In DuckDB, " + strings.TrimSuffix(entry.Difference, ".") + "."
	}
	if len(entry.Aliases) > 0 {
		text += " Also named `" + strings.Join(entry.Aliases, "`, `") + "`."
	}
	return text
}

// code sets each line of text as code.
func code(text string) string { return "`" + strings.ReplaceAll(text, "\n", "`<br>`") + "`" }
