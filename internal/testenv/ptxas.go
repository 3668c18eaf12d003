package testenv

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

var targetPattern = regexp.MustCompile(`\.target (\w+)`)

// assembled holds the modules that have been, by their text.
var assembled sync.Map

// Assemble fails the test unless ptxas assembles a PTX module for its target with no
// spills, and with its tensor-core work overlapped as written. Any goroutine may call it.
func Assemble(t testing.TB, ptxas, module string) {
	if _, done := assembled.LoadOrStore(module, true); done {
		return
	}
	command := exec.CommandContext(t.Context(), ptxas, "--verbose", "--gpu-name", targetPattern.FindStringSubmatch(module)[1], "--output-file", filepath.Join(t.TempDir(), "cubin"), "-")
	command.Stdin = strings.NewReader(module)
	output, err := command.CombinedOutput()
	if report := string(output); err != nil || !strings.Contains(report, " 0 bytes spill stores") || strings.Contains(report, "Performance Loss") {
		t.Errorf("ptxas: %v\n%s", err, report)
	}
}

// Ptxas returns the path of a ptxas that knows every tier's target, or skips the test.
func Ptxas(t testing.TB) string {
	t.Helper()
	path := Program(t, "ptxas")
	if help, _ := exec.CommandContext(t.Context(), path, "--help").Output(); !strings.Contains(string(help), "sm_70") {
		Skip(t, "%s does not assemble for sm_70: use that of CUDA 12", path)
	}
	return path
}
