package daft

import (
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

// documentFunctions has those of JSON, URLs, encodings and compression.
func documentFunctions() []family {
	return []family{
		each("encode decode compress decompress try_encode try_decode try_compress try_decompress", func(name string) meaning {
			way, try := strings.CutPrefix(name, "try_")
			return unary(func(c *site, x operand) term { return recode(c, x, way == "decode" || way == "decompress", try) })
		}),
		each("deserialize try_deserialize", func(name string) meaning {
			return unary(func(c *site, text operand) term {
				v := conversion{try: name == "try_deserialize"}
				return v.sql(v.sql(text, types.JSON), option[wire.Type](c, "dtype").Type)
			})
		}),
		{
			"serialize": unary(serialize).giving(types.String),
			"jq": unary(func(c *site, text operand) term {
				output := to(fn("jq", text, varchar(option[string](c, "filter"))), types.String)
				return choose(notNull(text), fn("coalesce", output, varchar("")), nil)
			}),
			"json_array_length": unary(func(_ *site, text operand) term {
				return ifDocument(text, "ARRAY", to(fn("json_array_length", text), types.Int32))
			}),
			"json_object_keys": unary(func(_ *site, text operand) term {
				return ifDocument(text, "OBJECT", fn("list_sort", fn("json_keys", text)))
			}),
			"json_tuple": unary(jsonTuple),
			"parse_url":  unary(func(c *site, url operand) term { return c.then(fn("parse_url", url), normalURL) }),
		},
	}
}

func recode(c *site, x operand, back, try bool) term {
	data := term(x)
	if x.Type.Kind == types.KindString {
		data = fn("encode", x)
	}
	trying := func(name string, args ...term) term {
		if try {
			name = "try_" + name
		}
		return fn(name, args...)
	}
	switch codec := strings.ToLower(option[string](c, "codec")); {
	case codec == "utf-8" || codec == "utf8":
		if back {
			return trying("decode", data)
		}
		return fn("encode", trying("decode", data))
	case codec == "base64" && back:
		return trying("from_base64", trying("decode", data))
	case codec == "base64":
		return fn("encode", fn("to_base64", data))
	case codec == "hex" && back:
		// SQL would take an odd number of digits to start with a zero.
		return trying("unhex", fn("||", trying("decode", data), fn("repeat", varchar("?"), fn("%", fn("octet_length", data), bigint(2)))))
	case codec == "hex":
		return fn("encode", fn("lower", fn("hex", data)))
	case back:
		return trying("decompress", data, varchar(codecName(codec)))
	default:
		return fn("compress", data, varchar(codecName(codec)))
	}
}

func codecName(name string) string {
	if name == "gz" {
		return "gzip"
	}
	return name
}

func serialize(c *site, x operand) term {
	value := term(x)
	switch x.Type.Kind {
	case types.KindBinary:
		value = fn("lower", fn("hex", x))
	case types.KindTime, types.KindTimestamp:
		value = formatTime(c, x)
	}
	return choose(notNull(x), fn("to_json", value), nil)
}

// ifDocument is e where text is JSON of that type, and otherwise NULL.
func ifDocument(text term, kind string, e term) term {
	return choose(fn("json_valid", text), choose(compare(fn("json_type", text), types.Eq, varchar(kind)), e, nil), nil)
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func jsonTuple(c *site, text operand) term {
	var fields []types.Field
	var values []term
	for _, key := range option[[]string](c, "fields") {
		path := varchar("/" + pointerEscapes.Replace(key))
		value := fn("coalesce", fn("json_extract_string", text, path), to(fn("json_extract", text, path), types.String))
		fields, values = append(fields, types.Field{Name: key, Type: types.String}), append(values, value)
	}
	return ifDocument(text, "OBJECT", to(fn("row", values...), types.Struct(fields...)))
}

// normalURL spells the parts of a URL as browsers do. Text that is no URL has only NULL parts.
func normalURL(_ *site, url operand) term {
	scheme := fieldOf(url, "scheme")
	defaultPort := &unbound.Case{Operand: scheme}
	for _, known := range []struct {
		scheme string
		port   int64
	}{{"http", 80}, {"https", 443}, {"ws", 80}, {"wss", 443}, {"ftp", 21}} {
		defaultPort.Branches = append(defaultPort.Branches, unbound.Branch{When: varchar(known.scheme), Then: bigint(known.port)})
	}
	fields, values := slices.Clone(url.Type.Fields), make([]term, len(url.Type.Fields))
	for i, field := range fields {
		switch values[i] = fieldOf(url, field.Name); field.Name {
		case "host":
			values[i] = choose(isNull(defaultPort), values[i], fn("lower", values[i]))
		case "port":
			values[i], fields[i].Type = fn("nullif", values[i], defaultPort), types.Uint16
		case "path":
			values[i] = fn("coalesce", fn("nullif", values[i], varchar("")), choose(notNull(defaultPort), varchar("/"), choose(notNull(scheme), varchar(""), nil)))
		}
	}
	return to(fn("row", values...), types.Struct(fields...))
}
