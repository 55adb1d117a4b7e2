package pyworker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/wire"
)

// keptInstances is how many classes keep their workers while no query uses them. A host is not told when the user
// drops one, and each may hold a model.
const keptInstances = 4

// Host runs the functions of a program on another machine, with this machine's Python and environment.
type Host struct {
	pool *Pool
	own  Setting

	mu      sync.Mutex
	setting Setting
	sound   bool     // Python has been seen to have the package
	guests  []*guest // the latest used is last
}

// guest is a crew of the other program's.
type guest struct {
	*Crew
	known int64 // its number there
	uses  int
}

// NewHost returns a host that has no workers yet. Dir is for programs whose own directory is not on this machine.
func NewHost(python string, path []string, dir string, threads int) *Host {
	h := &Host{pool: NewPool(func() int { return threads }), own: Setting{Python: []byte(python), Dir: []byte(dir)}}
	for _, entry := range path {
		h.own.Path = append(h.own.Path, []byte(entry))
	}
	env := os.Environ()
	if executable, err := os.Executable(); err == nil { // for a function that runs a query or opens a file
		env = append(env, "TAILRACE_BINARY="+executable)
	}
	for _, entry := range env {
		h.own.Env = append(h.own.Env, []byte(entry))
	}
	return h
}

// Close stops all workers, and waits for them.
func (h *Host) Close() { h.pool.Close() }

// Open returns the function that its [function.Foreign] packed, for use until release is called.
func (h *Host) Open(data []byte) (f *Function, release func(), err error) {
	var p parcel
	if err := json.Unmarshal(data, &p); err != nil {
		return nil, nil, fmt.Errorf("internal error: a packed function: %w", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.settle(p.Setting); err != nil {
		return nil, nil, fmt.Errorf("function %q: %w", p.Name, err)
	}
	g := h.admit(p)
	f = g.Define(p.Definition)
	if f.Code, f.Result.Type = p.Code, p.Result; p.State != nil {
		f.State = &wire.Type{Type: *p.State}
	}
	return f, func() {
		f.Drop()
		h.mu.Lock()
		defer h.mu.Unlock()
		g.uses--
		h.evict()
	}, nil
}

// settle has functions see what this machine has of the other program's directories.
func (h *Host) settle(theirs Setting) error {
	exists := func(path []byte) bool { _, err := os.Stat(string(path)); return err == nil }
	setting := h.own
	setting.Levels, setting.Modules, setting.Path = theirs.Levels, theirs.Modules, slices.Clone(setting.Path)
	for _, entry := range theirs.Path {
		if exists(entry) && !slices.ContainsFunc(h.own.Path, func(own []byte) bool { return bytes.Equal(own, entry) }) {
			setting.Path = append(setting.Path, entry)
		}
	}
	if exists(theirs.Dir) {
		setting.Dir = theirs.Dir
	}
	if !h.sound {
		if err := checkPackage(&setting); err != nil {
			return err
		}
		h.sound = true
	}
	if !reflect.DeepEqual(setting, h.setting) {
		h.setting = setting
		h.pool.Settle(setting)
	}
	return nil
}

// checkPackage makes sure that workers will speak this engine's protocol, as the node's package is installed apart.
func checkPackage(setting *Setting) error {
	command := exec.Command(string(setting.Python), "-P", "-c", "from tailrace._wire import RELEASE; print('release', RELEASE)")
	command.Env = (&worker{born: setting, threads: 1}).firstEnv()
	output, _ := command.CombinedOutput() // which says what went wrong
	lines := bytes.Split(bytes.TrimSpace(output), []byte("\n"))
	if slices.ContainsFunc(lines, func(line []byte) bool { return string(bytes.TrimSpace(line)) == "release "+wire.Release }) {
		return nil
	}
	return fmt.Errorf("it needs release %s of the tailrace package on every node, but %s there has: %s",
		wire.Release, setting.Python, lines[len(lines)-1])
}

func (h *Host) admit(p parcel) *guest {
	var g *guest
	if at := slices.IndexFunc(h.guests, func(g *guest) bool { return g.known == p.Crew }); at >= 0 {
		g = h.guests[at]
		h.guests = slices.Delete(h.guests, at, at+1)
	} else {
		p.Owner.Code = p.OwnerCode
		g = &guest{Crew: h.pool.Hire(p.Owner), known: p.Crew}
		if g.GPUs > 0 && !p.Async { // the user's number may count on the GPUs of several nodes
			g.Concurrency = min(g.Concurrency, g.fits(len(h.pool.visibleGPUs())))
		}
	}
	g.uses++
	h.guests = append(h.guests, g)
	return g
}

// evict drops the crews that are not in use, except the latest few that have workers of their own.
func (h *Host) evict() {
	kept := 0
	for at, g := range slices.Backward(h.guests) {
		switch {
		case g.uses > 0:
		case g.own() != nil && kept < keptInstances:
			kept++
		default:
			g.Drop()
			h.guests = slices.Delete(h.guests, at, at+1)
		}
	}
}
