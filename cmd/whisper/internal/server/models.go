package server

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/models/hub"
)

// defaultAlias is OpenAI's name for Whisper, which stands for the first model.
const defaultAlias = "whisper-1"

// otherAliases matches the names of OpenAI's other transcription models, with any date. They stand for the first too.
var otherAliases = regexp.MustCompile(`^gpt-((4o-|4o-mini-|live-)?transcribe|4o-transcribe-diarize|realtime-whisper)(-\d{4}-\d\d-\d\d)?$`)

// Name returns the name that clients know a model by. Of a path it is the last part.
func Name(model Model) string {
	name := model.Info().Name
	if hub.IsRepository(name) {
		return name
	}
	return filepath.Base(name)
}

// find returns one of the loaded models. Nothing that a client sends is ever opened.
func (s *Server) find(name string) (Model, error) {
	if name == "" || name == defaultAlias || otherAliases.MatchString(name) {
		return s.Models[0], nil
	}
	entry, _ := models.Lookup(name)
	for _, model := range s.Models {
		if Name(model) == name || Name(model) == entry.Name {
			return model, nil
		}
	}
	refusal := webcheck.Refuse(http.StatusNotFound, "the model %.100q is not served here: use %s", name, strings.Join(s.names(), " or "))
	return nil, fieldError{refusal, "model", "model_not_found"}
}

func (s *Server) names() (names []string) {
	for _, model := range s.Models {
		names = append(names, Name(model))
	}
	return append(names, defaultAlias)
}

type modelObject struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func (s *Server) describeModel(name string) modelObject {
	return modelObject{ID: name, Object: "model", Created: s.started.Unix(), OwnedBy: "local"}
}

func (s *Server) listModels(w *response, _ *http.Request) error {
	var list []modelObject
	for _, name := range s.names() {
		list = append(list, s.describeModel(name))
	}
	return w.sendJSON(http.StatusOK, map[string]any{"object": "list", "data": list})
}

func (s *Server) showModel(w *response, r *http.Request) error {
	name := strings.TrimPrefix(r.URL.Path, modelPrefix)
	if name == "" {
		return s.listModels(w, r)
	}
	if _, err := s.find(name); err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, s.describeModel(name))
}
