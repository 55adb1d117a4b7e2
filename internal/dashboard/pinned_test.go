package dashboard

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/compatibility"
)

func TestPinnedRoutesAndMetrics(t *testing.T) {
	var facts []string
	for pattern := range new(Server).guardedRoutes() {
		facts = append(facts, "route "+pattern)
	}
	for line := range strings.Lines(start(t).expect(http.StatusOK, "GET /metrics", "")) {
		if words := strings.Fields(line); words[0] != "#" {
			facts = append(facts, "series "+words[0])
		} else if words[1] == "TYPE" {
			facts = append(facts, "metric "+words[2]+" "+words[3])
		}
	}
	compatibility.Pin(t, "../../api/dashboard.txt", facts)
}
