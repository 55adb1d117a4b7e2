package compatibility

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/tailrace-engine/tailrace/sqldriver" // so that it is compiled already
)

const (
	module   = "github.com/tailrace-engine/tailrace"
	checkout = "../.."
)

func TestPinnedGo(t *testing.T) {
	var facts []string
	for _, dir := range []string{"", "/sqldriver"} {
		_, err := os.ReadDir(filepath.Join(checkout, dir)) // tells go test's cache that the result depends on these files
		check(t, err)
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", exportData).Import(module + dir)
		check(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				facts = append(facts, factsOf(object)...)
			}
		}
	}
	Pin(t, checkout+"/api/go.txt", facts)
}

func exportData(path string) (io.ReadCloser, error) {
	list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
	list.Stderr = os.Stderr
	file, err := list.Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(file)))
}

func factsOf(object types.Object) []string {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{name + " var " + spell(object.Type())}
	case *types.TypeName:
		return factsOfType(name, object.Type())
	}
	return []string{name + " " + spell(object.Type())}
}

func factsOfType(name string, t types.Type) (facts []string) {
	kind := spell(t.Underlying()) // an interface is one fact, since another method breaks those who implement it
	if fields, ok := t.Underlying().(*types.Struct); ok {
		if kind, facts = "struct", factsOfFields(name, fields); types.Comparable(t) {
			facts = append(facts, name+" is comparable")
		}
	}
	if named, ok := t.(*types.Named); ok {
		kind = typeParameters(named.TypeParams()) + kind
	}
	onValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m, receiver := method.Obj(), "value"; m.Exported() {
			if onValue.Lookup(m.Pkg(), m.Name()) == nil {
				receiver = "pointer"
			}
			facts = append(facts, fmt.Sprintf("%s.%s on a %s %s", name, m.Name(), receiver, spell(m.Type())))
		}
	}
	return append(facts, name+" type "+kind)
}

func factsOfFields(name string, fields *types.Struct) (facts []string) {
	for field := range fields.Fields() {
		if field.Exported() {
			facts = append(facts, fmt.Sprintf("%s.%s field %s", name, field.Name(), spell(field.Type())))
		}
		if promoted, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			facts = append(facts, factsOfFields(name, promoted)...)
		}
	}
	return facts
}

// spell leaves out the names of a function's parameters, on which no caller can rely.
func spell(t types.Type) string {
	text := types.TypeString(unnamed(t), (*types.Package).Name)
	if f, ok := t.(*types.Signature); ok {
		return typeParameters(f.TypeParams()) + text
	}
	return text
}

func unnamed(t types.Type) types.Type {
	f, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	each := func(tuple *types.Tuple) *types.Tuple {
		var all []*types.Var
		for v := range tuple.Variables() {
			all = append(all, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(all...)
	}
	return types.NewSignatureType(nil, nil, nil, each(f.Params()), each(f.Results()), f.Variadic())
}

func typeParameters(list *types.TypeParamList) (text string) {
	for p := range list.TypeParams() {
		text += fmt.Sprintf("[%s %s] ", p.Obj().Name(), spell(p.Constraint()))
	}
	return text
}
