package dashboard

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

// entry is a line in the list of queries. A live query's key is its ID.
type entry struct {
	Key  string `json:"key"`
	File string `json:"file,omitempty"`
	profile.Summary
}

// listedBytes is more of a text than the list has room for.
const listedBytes = 300

func newEntry(key, file string, summary profile.Summary) entry {
	shorten := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), listedBytes)], "") }
	summary.Text, summary.Error = shorten(summary.Text), ""
	return entry{key, shorten(file), summary}
}

// MaxSaved is how many saved profiles stay open. One more closes the oldest.
const MaxSaved = 100

// shelf holds the saved profiles that are open, the newest first.
type shelf struct {
	mu       sync.Mutex
	opened   int
	entries  []entry
	profiles map[string]*profile.Profile
}

// Open lists a saved profile under the name of its file, and returns its key.
func (s *Server) Open(file string, p *profile.Profile) string {
	shelf := &s.saved
	shelf.mu.Lock()
	defer shelf.mu.Unlock()
	if shelf.opened++; shelf.opened == 1 {
		shelf.profiles = map[string]*profile.Profile{}
	}
	key := "saved-" + strconv.Itoa(shelf.opened)
	shelf.entries, shelf.profiles[key] = slices.Insert(shelf.entries, 0, newEntry(key, file, p.Summary)), p
	if len(shelf.entries) > MaxSaved {
		delete(shelf.profiles, shelf.entries[MaxSaved].Key)
		shelf.entries = shelf.entries[:MaxSaved]
	}
	return key
}

func (s *Server) find(key string) *profile.Profile {
	if id, err := strconv.ParseInt(key, 10, 64); err == nil {
		return s.queries.Get(id)
	}
	s.saved.mu.Lock()
	defer s.saved.mu.Unlock()
	return s.saved.profiles[key]
}

func (s *Server) list(w http.ResponseWriter, _ *http.Request) {
	entries := []entry{}
	for _, summary := range s.queries.List() {
		entries = append(entries, newEntry(strconv.FormatInt(summary.ID, 10), "", summary))
	}
	s.saved.mu.Lock()
	entries = append(entries, s.saved.entries...)
	s.saved.mu.Unlock()
	reply(w, entries)
}

func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	p, err := profile.Read(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply(w, map[string]string{"key": s.Open(r.URL.Query().Get("file"), p)})
}

func (s *Server) withProfile(write func(*profile.Profile, io.Writer) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p := s.find(r.PathValue("key"))
		if p == nil {
			http.Error(w, "there is no such query, or it is too old to be kept", http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = write(p, w) // the viewer has gone
	}
}

func (s *Server) cancel(w http.ResponseWriter, r *http.Request) {
	if id, err := strconv.ParseInt(r.PathValue("key"), 10, 64); err != nil || !s.queries.Cancel(id) {
		http.Error(w, "the query is not running", http.StatusConflict)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the viewer has gone
}
