package daft

import (
	"maps"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func fileFunctions() []family {
	return []family{
		each("download upload file audio_file video_file image_file file_path file_exists guess_mime_type", named),
		{"file_size": named("file_size").giving(types.Uint64)},
	}
}

// named is the meaning of the registry's function of that name, which takes Python's keywords as its options.
func named(name string) meaning {
	return func(c *site, args []operand) term {
		all := terms(args)
		for _, key := range slices.Sorted(maps.Keys(c.options)) {
			switch value := option[any](c, key).(type) {
			case string:
				all = append(all, varchar(key), varchar(value))
			case float64:
				all = append(all, varchar(key), double(value))
			case bool:
				all = append(all, varchar(key), truth(value))
			case nil:
			default:
				return c.failf("%s cannot be %.80s", key, c.options[key])
			}
		}
		return fn(name, all...)
	}
}
