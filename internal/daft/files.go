package daft

import (
	"maps"
	"math"
	"slices"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func fileFunctions() []family {
	return []family{
		each("download upload file audio_file video_file image_file file_path file_exists guess_mime_type", named),
		each("audio_metadata resample video_metadata", named),
		each("video_frames video_keyframes", between),
		{"file_size": named("file_size").giving(types.Uint64)},
	}
}

// named is the meaning of the registry's function of that name, which takes Python's keywords as its options.
func named(name string) meaning {
	return func(c *site, args []operand) term { return c.withOptions(name, terms(args)...) }
}

// between is [named] for a function of a file and two times, of which a NULL sets no bound.
func between(name string) meaning {
	return ternary(func(c *site, file, start, end operand) term {
		return c.withOptions(name, file, fn("coalesce", to(start, types.Float64), double(0)), fn("coalesce", to(end, types.Float64), double(math.MaxFloat64)))
	})
}

func (c *site) withOptions(name string, all ...term) term {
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
