package format

import (
	"strings"
	"time"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Python's readers give the names and types that Daft's do. These options ask for that, and no user can spell them.
const (
	// AsDaft is a list of the columns to keep beside those of the first file. It also turns on Daft's inference.
	AsDaft = "as Daft"
	// Int96Unit is the [types.Unit] of Parquet's INT96 timestamps, unless the file's Arrow schema has one.
	Int96Unit = "unit of INT96"
	// FileProfile is the token of the credentials with which to read the references that a reader makes.
	FileProfile = "profile of files"
)

// DaftMoment returns the type that Daft infers for a text: a date, a time, a timestamp in the coarsest unit that
// holds it, or else text.
func DaftMoment(text string) types.Type {
	const longest = len("2006-01-02T15:04:05.999999999+07:00")
	if len(text) < len("1:02") || len(text) > longest || text[0]-'0' > 9 || strings.Contains(text, ",") {
		return types.String
	}
	t, layout := types.Timestamp, "2006-1-2T15:04:05"
	switch day, clock, _ := strings.Cut(strings.Replace(text, " ", "T", 1), "T"); {
	case strings.Contains(day, ":"):
		t, layout = types.Time, "15:04:05"[:len("15")+3*min(2, strings.Count(day, ":"))]
	case clock == "" && strings.Contains(day, "/"):
		t, layout = types.Date, "2006/1/2"
	case clock == "":
		t, layout = types.Date, "2006-1-2"
	case strings.ContainsAny(clock, "Z+-") && strings.Count(clock, ":") == 3:
		layout += "Z07:00"
	case strings.ContainsAny(clock, "Z+-"):
		layout += "Z0700"
	}
	moment, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
	if err != nil {
		return types.String
	}
	if t.Kind == types.KindTimestamp {
		t.Unit = types.Second
	}
	for t.Kind != types.KindDate && int64(moment.Nanosecond())%t.Unit.Nanos() != 0 {
		t.Unit++
	}
	if strings.Contains(layout, "Z") {
		t.Zone = moment.Format("-07:00")
	}
	return t
}
