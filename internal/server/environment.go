package server

import (
	"maps"
	"os"
	"sync"
)

// environment is the variables of Python's that the stores read, as its latest call had them.
type environment struct {
	mu        sync.Mutex
	variables map[string]string
}

// follow makes them the process's own, and calls changed if they are not those of the call before.
func (e *environment) follow(variables map[string]string, changed func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if maps.Equal(variables, e.variables) {
		return
	}
	// Neither call can fail: the system has taken these names and values from Python.
	for name := range e.variables {
		if _, stays := variables[name]; !stays {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range variables {
		_ = os.Setenv(name, value)
	}
	e.variables = variables
	changed()
}
