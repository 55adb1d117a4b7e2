package pyworker

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/wire"
)

func (s *Setting) lookup(name string) (string, bool) {
	if s != nil {
		for _, entry := range s.Env {
			if value, ok := bytes.CutPrefix(entry, []byte(name+"=")); ok {
				return string(value), true
			}
		}
	}
	return "", false
}

// env returns the user's environment with the worker's own variables after it, where they take precedence.
func (w *worker) env(s *Setting) [][]byte {
	env := slices.Clone(s.Env)
	if w.gpus != nil {
		env = append(env, []byte(visibleDevices+"="+strings.Join(w.gpus, ",")))
	}
	// Native libraries would otherwise start a thread for each core in every worker.
	if _, ok := s.lookup("OMP_NUM_THREADS"); !ok {
		env = append(env, []byte("OMP_NUM_THREADS="+strconv.Itoa(w.threads)))
	}
	return env
}

// firstEnv returns the environment in which the worker starts, and finds the same packages as its user.
func (w *worker) firstEnv() []string {
	// By default glibc gives each of NumPy's temporary arrays back to the system, and faults in the next one anew.
	env := []string{"MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=67108864"}
	for _, entry := range w.env(w.born) {
		env = append(env, string(entry))
	}
	return append(env, "PYTHONPATH="+string(bytes.Join(w.born.Path, []byte{os.PathListSeparator})))
}

// send writes a call, after whatever the worker lacks for it.
func (w *worker) send(f *Function, setting *Setting, header any, rows *wire.Encoder) (err error) {
	w.sending.Lock()
	defer w.sending.Unlock()
	if w.setting != setting {
		own := *setting
		w.setting, own.Env = setting, w.env(setting)
		err = w.conn.Send(map[string]any{"setting": own})
	}
	if crew := f.crew; !w.knows[crew.id] {
		w.knows[crew.id] = true
		err = errors.Join(err, w.conn.Send(map[string]any{"owner": crew.id, "coroutines": f.coroutines()}, crew.Code))
	}
	if !w.knows[f.id] {
		w.knows[f.id] = true
		err = errors.Join(err, w.conn.Send(map[string]any{"function": f.id, "of": f.crew.id}, f.Code))
	}
	return errors.Join(err, rows.Send(w.conn, header))
}

func (w *worker) forget(id int64) {
	w.sending.Lock()
	defer w.sending.Unlock()
	if w.knows[id] {
		delete(w.knows, id)
		_ = w.conn.Send(map[string]int64{"forget": id}) // a worker that has gone has forgotten
	}
}
