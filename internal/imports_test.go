package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/tailrace-engine/tailrace"

// layers lists the packages under internal. Each, with its subpackages, may import only those before it.
var layers = []string{
	"slicefn", "version", "profile", "types", "vector", "memory", "storage", "kernel", "row", "function", "expr", "format", "frame", "transform",
	"pipeline", "operator", "logical", "optimize", "physical", "sql", "engine", "shell", "dashboard", "wire", "pyworker", "cluster", "daft", "server",
}

// testSupport lists the packages that only tests may import.
var testSupport = []string{"compatibility", "oracle", "sqltest"}

// arrowEdges lists the packages under internal that may use arrow-go: the one that converts, and those through
// which rows enter or leave the process.
var arrowEdges = []string{"vector/arrowconv", "format/ipc", "wire", "cluster/link"}

// violation says why the package in dir, under internal, may not import the given path. It is empty if it may.
func violation(dir, imported string) string {
	own, _, _ := strings.Cut(dir, "/")
	target, isInternal := strings.CutPrefix(imported, module+"/internal/")
	layer, _, _ := strings.Cut(target, "/")
	switch {
	case slices.Contains(testSupport, own):
	case !slices.Contains(layers, own):
		return own + " has no place in the order of layers"
	case (strings.HasPrefix(imported, "github.com/apache/arrow-go/") || target == arrowEdges[0]) && !slices.Contains(arrowEdges, dir):
		return "Arrow arrays belong at the edges"
	case !isInternal && strings.HasPrefix(imported, module):
		return "nothing under internal may import what is outside it"
	case isInternal && !slices.Contains(layers[:slices.Index(layers, own)+1], layer):
		return layer + " does not come before " + own
	}
	return ""
}

func TestImportOrder(t *testing.T) {
	tree, checked := os.DirFS("."), 0
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if _, err := fs.Stat(tree, path.Join(file, "go.mod")); err == nil || entry.Name() == "testdata" {
			return fs.SkipDir // a generator with a module of its own
		}
		if !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if why := violation(path.Dir(file), imported); why != "" {
				t.Errorf("%s imports %s: %s", file, imported, why)
			}
			checked++
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func TestViolationsAreSeen(t *testing.T) {
	for dir, imported := range map[string]string{
		"types":          module + "/internal/vector",
		"format/parquet": module + "/internal/logical/unbound",
		"engine":         module,
		"sql":            module + "/internal/oracle",
		"physical":       module + "/internal/vector/arrowconv",
		"operator/join":  "github.com/apache/arrow-go/v18/arrow",
		"newcomer":       "fmt",
	} {
		if violation(dir, imported) == "" {
			t.Errorf("%s was allowed to import %s", dir, imported)
		}
	}
}
