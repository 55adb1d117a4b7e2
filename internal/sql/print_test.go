package sql

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// describe prints a tree without its positions and zero fields. Reflection keeps it from missing a field.
func describe(node any) string {
	switch node := node.(type) {
	case unbound.Name:
		if node.Exact {
			return fmt.Sprintf("%q", node.Text)
		}
		return node.Text
	case *unbound.Column:
		return join(node.Path, ".")
	case *unbound.Literal:
		return fmt.Sprintf("<%s %s>", node.Value.Type, node.Value)
	case *unbound.Table:
		return describe(node.Name)
	case unbound.JoinKind:
		return joinWords[node]
	case unbound.SetOpKind:
		return [...]string{"UNION", "INTERSECT", "EXCEPT"}[node]
	case expr.FrameUnits:
		return unbound.FrameUnitWords[node]
	case expr.FrameExclusion:
		return unbound.ExclusionWords[node]
	case expr.BoundKind:
		return expr.FrameBound{Kind: node}.String()
	case types.Type, types.Comparison, string, Object, int:
		return fmt.Sprint(node)
	}
	v := reflect.Indirect(reflect.ValueOf(node))
	if v.Kind() == reflect.Slice {
		return "[" + join(node, ", ") + "]"
	}
	var fields []string
	for field, value := range v.Fields() {
		switch {
		case field.Name == "Pos" || !field.IsExported() || value.IsZero() && value.Kind() != reflect.Uint8:
		case value.Kind() == reflect.Bool:
			fields = append(fields, field.Name)
		default:
			fields = append(fields, field.Name+"="+describe(value.Interface()))
		}
	}
	return v.Type().Name() + "(" + strings.Join(fields, " ") + ")"
}

func join(slice any, separator string) string {
	var items []string
	for _, item := range reflect.ValueOf(slice).Seq2() {
		items = append(items, describe(item.Interface()))
	}
	return strings.Join(items, separator)
}
