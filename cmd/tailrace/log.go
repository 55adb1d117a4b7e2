package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
)

// setUpLog has the engine's log written as JSON, from the level that TAILRACE_LOG names.
func setUpLog(stderr io.Writer) error {
	name := os.Getenv("TAILRACE_LOG")
	if name == "" {
		return nil
	}
	var level slog.Level
	if level.UnmarshalText([]byte(name)) != nil {
		return fmt.Errorf("TAILRACE_LOG=%q is unknown: use debug, info, warn or error", name)
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: level})))
	return nil
}
