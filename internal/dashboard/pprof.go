package dashboard

import (
	"cmp"
	"net/http"
	"runtime/pprof"
	"strconv"
	"time"
)

// These stand in for net/http/pprof, whose import would add unguarded routes to every program's default mux.

func cpuProfile(w http.ResponseWriter, r *http.Request) {
	const longest = 3600
	seconds, err := strconv.Atoi(cmp.Or(r.FormValue("seconds"), "30"))
	if err != nil || seconds < 1 || seconds > longest {
		http.Error(w, "seconds must be from 1 to "+strconv.Itoa(longest), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	if err := pprof.StartCPUProfile(w); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	defer pprof.StopCPUProfile()
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-r.Context().Done():
	}
}

func namedProfile(w http.ResponseWriter, r *http.Request) {
	named := pprof.Lookup(r.PathValue("name"))
	if named == nil {
		http.Error(w, "there is no such profile: try profile, heap, allocs or goroutine", http.StatusNotFound)
		return
	}
	debug, _ := strconv.Atoi(r.FormValue("debug"))
	if w.Header().Set("Content-Type", "application/octet-stream"); debug > 0 {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	_ = named.WriteTo(w, debug) // the reader has gone
}
