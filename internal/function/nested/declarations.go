package nested

import "github.com/tailrace-engine/tailrace/internal/function"

func listFunctions() []function.Scalar {
	return []function.Scalar{
		{Name: "array_slice", Aliases: []string{"list_slice"}, Bind: bindSlice,
			Doc: function.Describe("list[from:to]\nlist[from:to:step]", "The elements from one position through another. A negative position counts from the end.", "[4, 5, 6, 7][2:-2]", "[5, 6]")},
		{Name: "list_concat", Aliases: []string{"list_cat", "array_concat", "array_cat"}, Bind: bindConcat,
			Doc: function.Describe("list_concat(list, ...)", "The lists joined. A NULL list adds nothing.", "list_concat([1], NULL, [2, 3])", "[1, 2, 3]")},
		{Name: "list_append", Aliases: []string{"array_append", "array_push_back"}, Bind: extender(0),
			Doc: function.Describe("list_append(list, value)", "The list, or none if it is NULL, and then the value, which may be NULL.", "list_append([1], 2)", "[1, 2]")},
		{Name: "list_prepend", Aliases: []string{"array_prepend"}, Bind: extender(1),
			Doc: function.Describe("list_prepend(value, list)", "The value, which may be NULL, and then the list, or none if it is NULL.", "list_prepend(2, [1])", "[2, 1]")},
		{Name: "list_position", Aliases: []string{"list_indexof", "array_position", "array_indexof"}, Bind: bindPosition,
			Doc: function.Describe("list_position(list, value)", "Where the value, which may be NULL, first occurs. NULL if nowhere.", "list_position([4, 5, 5], 5)", "2")},
		{Name: "list_reverse", Aliases: []string{"array_reverse"}, Bind: bindReverse,
			Doc: function.Describe("list_reverse(list)", "The elements from last to first.", "list_reverse([4, 6, 5])", "[5, 6, 4]")},
		{Name: "list_sort", Aliases: []string{"array_sort"}, Bind: sorter(false),
			Doc: function.Describe("list_sort(list[, 'DESC'][, 'NULLS FIRST'])", "The elements in order. As in ORDER BY, NULL is the greatest unless told otherwise.", "list_sort([5, NULL, 4])", "[4, 5, NULL]")},
		{Name: "list_reverse_sort", Aliases: []string{"array_reverse_sort"}, Bind: sorter(true),
			Doc: function.Describe("list_reverse_sort(list[, 'NULLS LAST'])", "The elements in descending order.", "list_reverse_sort([4, NULL, 5])", "[NULL, 5, 4]")},
		{Name: "list_distinct", Aliases: []string{"array_distinct"}, Bind: setFunction(1, listMembers),
			Doc: function.Describe("list_distinct(list)", "The first occurrence of each element that is not NULL.", "list_distinct([4, NULL, 4])", "[4]")},
		{Name: "value_counts", Bind: setFunction(1, valueCounts),
			Doc: function.Describe("value_counts(list)", "A map from each element that is not NULL to its count, in the order of first occurrence.", "value_counts([5, 4, NULL, 5])", "{5=2, 4=1}")},
		{Name: "list_unique", Aliases: []string{"array_unique"}, Bind: setFunction(1, uniqueCount),
			Doc: function.Describe("list_unique(list)", "The number of different elements that are not NULL.", "list_unique([4, NULL, 4, 5])", "2")},
		{Name: "list_intersect", Aliases: []string{"array_intersect"}, Bind: setFunction(2, listMembers),
			Doc: function.Describe("list_intersect(a, b)", "The elements of list_distinct(a) that are in b.", "list_intersect([4, 5, 5], [5, 6])", "[5]")},
		{Name: "list_has_any", Aliases: []string{"array_has_any"}, Bind: setFunction(2, hasAny),
			Doc: function.Describe("list_has_any(a, b)\na && b", "Whether the lists share an element that is not NULL.", "list_has_any([4, 5], [5, 6])", "true")},
		{Name: "list_has_all", Aliases: []string{"array_has_all"}, Bind: setFunction(2, hasAll),
			Doc: function.Describe("list_has_all(a, b)\na @> b", "Whether a has every element of b that is not NULL.", "list_has_all([4, 5], [5, 6])", "false")},
		{Name: "flatten", Aliases: []string{"list_flatten"}, Bind: bindFlatten,
			Doc: function.Describe("flatten(lists)", "The elements of a list of lists.", "flatten([[1, 2], NULL, [3]])", "[1, 2, 3]")},
		{Name: "list_zip", Aliases: []string{"array_zip"}, Bind: bindZip,
			Doc: function.Describe("list_zip(list, ...)", "A struct for each position. Shorter lists, and NULL ones, are padded with NULLs.", "list_zip([1, 2], [3])", "[{'v1': 1, 'v2': 3}, {'v1': 2, 'v2': NULL}]").InDuckDB("the fields have no names")},
		{Name: "list_chunk", Aliases: []string{"chunk"}, Bind: bindChunk,
			Doc: function.Describe("list_chunk(list, size)", "The list cut into lists of that size. What is left over is dropped.", "list_chunk([1, 2, 3, 4, 5], 2)", "[[1, 2], [3, 4]]")},
		{Name: "range", Bind: series(false),
			Doc: function.Describe("range([start, ]end[, step])", "The integers from start, or 0, up to end.", "range(1, 7, 2)", "[1, 3, 5]")},
		{Name: "generate_series", Bind: series(true),
			Doc: function.Describe("generate_series([start, ]end[, step])", "The integers from start, or 0, through end.", "generate_series(1, 7, 2)", "[1, 3, 5, 7]")},
	}
}

// recordFunctions declares more functions of structs and maps.
func recordFunctions() []function.Scalar {
	return []function.Scalar{
		{Name: "row", Bind: bindRow,
			Doc: function.Describe("row(value, ...)", "A struct with the fields v1, v2 and so on.", "row(1, 'x')", "{'v1': 1, 'v2': x}").InDuckDB("the fields have no names")},
		{Name: "struct_insert", Bind: bindStructInsert,
			Doc: function.Describe("struct_insert(struct, name := value, ...)", "The struct with more fields. Those of a NULL struct are NULL.", "struct_insert({'a': 1}, b := 2)", "{'a': 1, 'b': 2}")},
		{Name: "struct_keys", Bind: bindStructKeys,
			Doc: function.Describe("struct_keys(struct)", "The names of the fields.", "struct_keys({'a': 1, 'b': 2})", "[a, b]")},
		{Name: "map_entries", Bind: bindMapEntries,
			Doc: function.Describe("map_entries(map)", "A list of structs of a key and a value.", "map_entries(map(['a'], [1]))", "[{'key': a, 'value': 1}]")},
		{Name: "map_from_entries", Bind: bindMapFromEntries,
			Doc: function.Describe("map_from_entries(list)", "A map from structs of a key and a value.", "map_from_entries([{'k': 'a', 'v': 1}])", "{a=1}")},
		{Name: "map_contains", Bind: bindMapContains,
			Doc: function.Describe("map_contains(map, key)", "Whether the map has the key.", "map_contains(map(['a'], [1]), 'b')", "false")},
		{Name: "map_extract", Bind: bindMapExtract,
			Doc: function.Describe("map_extract(map, key)", "A list of the key's value, which is empty if there is none.", "map_extract(map(['a'], [1]), 'a')", "[1]")},
		{Name: "map_concat", Bind: bindMapConcat,
			Doc: function.Describe("map_concat(map, ...)", "The entries of all the maps that are not NULL. A key has its last value.", "map_concat(map(['a', 'b'], [1, 2]), map(['a'], [3]))", "{a=3, b=2}")},
	}
}

// LambdaFunctions describes the functions that take a lambda. The binder makes expressions of their calls, so
// they have no Bind, and are not for a registry.
func LambdaFunctions() []function.Scalar {
	return []function.Scalar{
		{Name: "list_transform", Aliases: []string{"list_apply", "list_map", "array_transform", "array_apply", "apply"},
			Doc: function.Describe("list_transform(list, lambda x[, i]: value)\n[value FOR x IN list]", "The value for each element.", "list_transform([4, 5], lambda x, i: x * i)", "[4, 10]")},
		{Name: "list_filter", Aliases: []string{"array_filter", "filter"},
			Doc: function.Describe("list_filter(list, lambda x[, i]: condition)\n[x FOR x IN list IF condition]", "The elements for which the condition is true.", "list_filter([4, NULL, 5], lambda x: x > 4)", "[5]")},
		{Name: "list_reduce", Aliases: []string{"array_reduce", "reduce"},
			Doc: function.Describe("list_reduce(list, lambda so_far, x[, i]: value[, first])", "The last value, where each is so_far for the next element. Without first it starts from the first element, and an empty list is an error.", "list_reduce([4, 5, 6], lambda a, x: a * 10 + x)", "456")},
	}
}
