package cast

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Common returns the type in which values of two types are compared, united or picked by CASE, if there
// is one. Text mixes with nothing else, and an extension type only with itself and its storage.
func Common(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.KindNull, a.Equal(b):
		return b, true
	case a.HasMeaning() && b.HasMeaning():
		return types.Type{}, false
	case a.Extension != nil || b.Extension != nil:
		return Common(a.Storage(), b.Storage())
	case a.IsNumeric() && b.IsNumeric():
		return commonNumber(a, b), true
	case a.Kind == types.KindDate && b.Kind == types.KindTimestamp:
		return b, true
	case a.Kind == b.Kind && (a.Kind == types.KindTime || a.Kind == types.KindTimestamp):
		return types.Type{Kind: a.Kind, Unit: max(a.Unit, b.Unit), Zone: commonZone(a.Zone, b.Zone)}, true
	case a.IsNested() && sameShape(a, b):
		return commonNested(a, b)
	}
	return types.Type{}, false
}

// CommonOf returns the [Common] type of a list of types, which for none is that of a bare NULL.
func CommonOf(list []types.Type) (types.Type, bool) {
	common, ok := types.Null, true
	for i := 0; ok && i < len(list); i++ {
		common, ok = Common(common, list[i])
	}
	return common, ok
}

// commonNumber takes two different types, in the order of their kinds.
func commonNumber(a, b types.Type) types.Type {
	switch {
	case a.IsFloat() || b.IsFloat():
		return types.Float64
	case b.IsSigned(), a.IsUnsigned() && b.IsUnsigned():
		return b
	case b.IsUnsigned() && b.Kind != types.KindUint64: // the signed type of twice the width holds it
		return types.Type{Kind: max(a.Kind, b.Kind-types.KindUint8+types.KindInt16)}
	}
	precisionA, scaleA := a.Digits()
	precisionB, scaleB := b.Digits()
	scale := max(scaleA, scaleB)
	return types.Decimal(min(max(precisionA-scaleA, precisionB-scaleB)+scale, types.MaxPrecision), scale)
}

func commonZone(a, b string) string {
	if a == "" || b == "" || a == b {
		return max(a, b)
	}
	return "UTC"
}

// commonNested keeps the field names of a. Those of two structs must agree, in any case.
func commonNested(a, b types.Type) (types.Type, bool) {
	common := a
	if a.Size != b.Size {
		common.Kind, common.Size = types.KindList, 0
	}
	common.Fields = slices.Clone(a.Fields)
	for i, field := range b.Fields {
		t, ok := Common(a.Fields[i].Type, field.Type)
		if !ok || a.Kind == types.KindStruct && !strings.EqualFold(a.Fields[i].Name, field.Name) {
			return types.Type{}, false
		}
		common.Fields[i].Type = t
	}
	return common, true
}
