package internal_test

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/oracle"
)

// answering lists the packages whose arithmetic decides answers. That of the others gives only estimates.
var answering = []string{"./types", "./kernel", "./function/...", "./expr/...", "./transform", "./format/csv"}

var fusedInstruction = regexp.MustCompile(`\(` + module + `/internal/(\S+):(\d+)\)\tFN?M(?:ADD|SUB)`)

// On arm64, Go rounds x*y + z once where amd64 rounds twice, which can move a quantile to another row.
func TestNoProductIsFusedOnArm64(t *testing.T) {
	oracle.Long(t)
	build := exec.Command("go", append([]string{"build", "-trimpath", "-gcflags=-S"}, answering...)...)
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64")
	listing, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, listing[max(0, len(listing)-1000):])
	}
	meant := 0
	for _, match := range fusedInstruction.FindAllSubmatch(listing, -1) {
		source, err := os.ReadFile(string(match[1]))
		if err != nil {
			t.Fatal(err)
		}
		line, _ := strconv.Atoi(string(match[2]))
		if strings.Contains(strings.Split(string(source), "\n")[line-1], "math.FMA(") {
			meant++
		} else {
			t.Errorf("%s:%d fuses a product into a sum: put float64() around the product", match[1], line)
		}
	}
	if meant == 0 {
		t.Error("the listing does not even show the calls of math.FMA")
	}
}
