package app

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/webcheck"
	"github.com/whisper/whisper/transcript"
)

func (a *App) export(w http.ResponseWriter, r *http.Request, it *item) error {
	format, formatErr := transcript.ParseFormat(r.PathValue("format"))
	layout, layoutErr := transcript.Preset(cmp.Or(r.FormValue("preset"), "default"))
	if err := cmp.Or(formatErr, layoutErr); err != nil {
		return webcheck.Refuse(http.StatusBadRequest, "%v", err)
	}
	text, err := a.finishedText(it, nil)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	options := transcript.Options{Layout: layout, Highlight: r.FormValue("highlight") == "true", Times: r.FormValue("times") == "true"}
	if err := text.Write(&out, format, options); err != nil {
		return err
	}
	a.mutex.Lock()
	name := it.Name
	a.mutex.Unlock()
	if job.HasMediaExtension(name) {
		name = cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name)
	}
	name += "." + string(format)
	w.Header().Set("Content-Disposition", "attachment; filename*=utf-8''"+strings.ReplaceAll(url.QueryEscape(name), "+", "%20"))
	w.Header().Set("Content-Type", "application/octet-stream")
	if format == transcript.VTT {
		w.Header().Set("Content-Type", "text/vtt; charset=utf-8") // for the player's track
	}
	_, err = out.WriteTo(w)
	return err
}
