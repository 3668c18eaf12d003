//go:build interop

package server

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/whisper/whisper/internal/testenv"
)

// TestOfficialClients runs OpenAI's own clients against the real tiny model.
func TestOfficialClients(t *testing.T) {
	model := loadTinyWithSpeakers(t)
	for name, args := range map[string][]string{
		"go":     {"go", "test", "-count=1", "-tags=openai", "-vet=off", "-gcflags=github.com/openai/...=-N -l", "."}, // which compiles faster
		"python": {"python3", filepath.Join(testenv.Root(t), "tools", "check_openai_client.py")},
	} {
		t.Run(name, func(t *testing.T) {
			command := exec.CommandContext(t.Context(), testenv.Program(t, args[0]), args[1:]...)
			command.Dir, command.Env = "clients", os.Environ()
			f := start(t, func(o *Options) { o.Models, o.Key, o.Limits.Duration = []Model{model}, "example", 30*time.Second })
			command.Env = append(command.Env, "OPENAI_BASE_URL="+f.url+"/v1", "OPENAI_API_KEY="+f.Key,
				"SAMPLES="+filepath.Join(testenv.Root(t), "samples"))
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
			f.await(`whisper_requests_total{route="transcriptions",status="200"} ` + map[string]string{"go": "8", "python": "11"}[name])
			f.await(`whisper_requests_total{route="realtime",status="101"} ` + map[string]string{"go": "1", "python": "2"}[name])
		})
	}
}
