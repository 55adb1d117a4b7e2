package main

import (
	"github.com/spf13/cobra"

	"github.com/tailrace-engine/tailrace/internal/cluster/ray"
)

func newReplayCommand() *cobra.Command {
	var python string
	command := &cobra.Command{
		Use:   "replay FILE",
		Short: "Run a cluster's failed task again, in this process",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := ray.Replay(command.Context(), args[0], ray.Functions{}, python, command.OutOrStdout()); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	command.Flags().StringVar(&python, "python", "python3", "the interpreter for the task's Python functions")
	return command
}
