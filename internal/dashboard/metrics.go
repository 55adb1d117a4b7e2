package dashboard

import (
	"fmt"
	"net/http"

	"github.com/tailrace-engine/tailrace/internal/profile"
)

// metrics answers in Prometheus's text format. The counters include running queries, so that a long one shows as a rate.
func (s *Server) metrics(w http.ResponseWriter, _ *http.Request) {
	totals, running := s.queries.Totals()
	var memory int64
	for _, p := range running {
		totals.Add(p.Totals())
		if totals.Seconds += (p.Planning + p.Elapsed).Seconds(); len(p.Memory) > 0 {
			memory += p.Memory[len(p.Memory)-1].Bytes
		}
	}
	var text []byte
	declare := func(name, kind, help string) {
		text = fmt.Appendf(text, "# HELP tailrace_%s %s\n# TYPE tailrace_%[1]s %[3]s\n", name, help, kind)
	}
	declare("queries_total", "counter", "Queries that have ended.")
	for _, state := range []profile.State{profile.Finished, profile.Failed, profile.Cancelled} {
		text = fmt.Appendf(text, "tailrace_queries_total{state=%q} %d\n", state, totals.Queries[state])
	}
	for _, m := range []struct {
		name, kind, help string
		value            any
	}{
		{"queries_running", "gauge", "Queries that are running.", len(running)},
		{"memory_bytes", "gauge", "Memory that running queries hold.", memory},
		{"query_seconds_total", "counter", "Elapsed time of queries.", totals.Seconds},
		{"cpu_seconds_total", "counter", "Time in which operators computed, over all workers.", totals.CPU.Seconds()},
		{"call_seconds_total", "counter", "Time in users' functions, models and downloads, over all workers.", totals.Calls.Seconds()},
		{"storage_seconds_total", "counter", "Time spent waiting for servers, over all workers.", totals.Storage.Seconds()},
		{"result_rows_total", "counter", "Rows of results.", totals.Rows},
		{"bad_rows_total", "counter", "Rows that were skipped or made NULL.", totals.BadRows},
		{"read_bytes_total", "counter", "Bytes read from tables.", totals.BytesRead},
		{"pruned_bytes_total", "counter", "Bytes of tables that did not have to be read.", totals.BytesPruned},
		{"spilled_bytes_total", "counter", "Bytes spilled to disk.", totals.BytesSpilled},
		{"shuffled_bytes_total", "counter", "Bytes exchanged between partitions.", totals.BytesShuffled},
		{"requests_total", "counter", "Requests to servers.", totals.Requests},
		{"retries_total", "counter", "Requests and tasks that were tried again.", totals.Retries},
	} {
		declare(m.name, m.kind, m.help)
		text = fmt.Appendf(text, "tailrace_%s %v\n", m.name, m.value)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write(text) // the scraper has gone
}
