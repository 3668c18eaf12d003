package app

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/transcript"
)

// writeAs writes an item's text in a format, with the options of a request. It returns the cues, if the format has any.
func (a *App) writeAs(out io.Writer, r *http.Request, it *item, format transcript.Format) ([]transcript.Cue, error) {
	layout, err := transcript.Preset(cmp.Or(r.FormValue("preset"), "default"))
	if err != nil {
		return nil, webcheck.Refuse(http.StatusBadRequest, "%v", err)
	}
	d, err := a.finishedText(it, nil)
	if err != nil {
		return nil, err
	}
	text := d.export()
	options := transcript.Options{Layout: layout, Highlight: r.FormValue("highlight") == "true", Times: r.FormValue("times") == "true", Recording: a.bareName(it)}
	if format == transcript.SRT || format == transcript.VTT || format == transcript.ASS {
		return text.WriteSubtitles(out, format, options)
	}
	if err = text.Write(out, format, options); errors.Is(err, transcript.ErrNoSpeakers) {
		err = webcheck.Refuse(http.StatusConflict, "%v", err)
	}
	return nil, err
}

// bareName returns an item's name without the extension of a recording.
func (a *App) bareName(it *item) string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return withoutExtension(it.Name)
}

func withoutExtension(name string) string {
	if job.HasMediaExtension(name) {
		return cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name)
	}
	return name
}

func (a *App) export(w http.ResponseWriter, r *http.Request, it *item) error {
	format, err := transcript.ParseFormat(r.PathValue("format"))
	if err != nil {
		return webcheck.Refuse(http.StatusBadRequest, "%v", err)
	}
	var out bytes.Buffer
	if _, err := a.writeAs(&out, r, it, format); err != nil {
		return err
	}
	name := strings.ReplaceAll(url.QueryEscape(a.bareName(it)+"."+string(format)), "+", "%20")
	w.Header().Set("Content-Disposition", "attachment; filename*=utf-8''"+name)
	w.Header().Set("Content-Type", "application/octet-stream")
	_, err = out.WriteTo(w)
	return err
}

// getCues answers with the subtitles as they would be exported.
func (a *App) getCues(w http.ResponseWriter, r *http.Request, it *item) error {
	cues, err := a.writeAs(io.Discard, r, it, transcript.SRT)
	if err != nil {
		return err
	}
	type shownCue struct {
		Start  float64  `json:"start"`
		End    float64  `json:"end"`
		Spoken float64  `json:"spoken"`
		Lines  []string `json:"lines"`
		Rules  []string `json:"rules,omitempty"`
	}
	list := make([]shownCue, len(cues))
	for i, cue := range cues {
		list[i] = shownCue(cue)
	}
	return reply(w, list)
}
