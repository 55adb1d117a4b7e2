package main

import (
	"fmt"
	"io"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tailrace-engine/tailrace/internal/compatibility"
)

func TestPinnedCommands(t *testing.T) {
	compatibility.Pin(t, "../../api/commands.txt", factsOf(newRootCommand(io.Discard)))
}

func factsOf(command *cobra.Command) []string {
	facts := []string{command.CommandPath()}
	describe := func(flag *pflag.Flag) {
		name := command.CommandPath() + " --" + flag.Name
		facts = append(facts, fmt.Sprintf("%s %s, by default %q", name, flag.Value.Type(), flag.DefValue))
		if flag.Shorthand != "" {
			facts = append(facts, name+" is also -"+flag.Shorthand)
		}
		if flag.NoOptDefVal != "" {
			facts = append(facts, name+" alone means "+flag.NoOptDefVal)
		}
	}
	command.LocalFlags().VisitAll(describe)
	command.InheritedFlags().VisitAll(describe)
	for _, sub := range command.Commands() {
		facts = append(facts, factsOf(sub)...)
	}
	return facts
}
