package job

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whisper/whisper/transcript"
)

// nameOutputs gives each task its outputs.
func (s *Spec) nameOutputs(tasks []Task) {
	names := canonicalNames{}
	twins := map[string][]*Task{}
	for i := range tasks {
		task := &tasks[i]
		task.Replace, task.overwrite, task.named, task.muxes = s.Overwrite || s.Output != "", s.Overwrite, s.Output != "", s.Mux
		s.name(task, withoutExtension(s.mirror(task)))
		if key := names.of(withoutExtension(task.Input) + "."); task.err == nil && s.Output == "" {
			task.twin = task.claimTo(s.mirror(task), true) > 0
			twins[key] = append(twins[key], task)
		}
	}
	for _, group := range twins {
		if !slices.ContainsFunc(group, func(task *Task) bool { return filepath.Base(task.Input) != filepath.Base(group[0].Input) }) {
			continue
		}
		// A recording that was there first keeps its name, even when it has changed.
		first, strongest := "", 0
		for _, task := range group {
			if claim := task.claimTo(withoutExtension(s.mirror(task)), false); claim > strongest && !task.twin {
				first, strongest = filepath.Base(task.Input), claim
			}
		}
		for _, task := range group {
			task.twin = filepath.Base(task.Input) != first
		}
	}
	for i := range tasks {
		if tasks[i].twin {
			s.name(&tasks[i], s.mirror(&tasks[i]))
		}
		if s.Translate && s.Output == "" {
			s.besideOriginal(&tasks[i])
		}
	}
}

// mirror returns the path that the input would have among the outputs.
func (s *Spec) mirror(task *Task) string {
	if s.OutputDir != "" {
		return filepath.Join(s.OutputDir, task.name)
	}
	return task.Input
}

func (s *Spec) name(task *Task, stem string) {
	task.Outputs = nil
	for _, format := range s.Formats {
		path := stem + "." + string(format)
		if s.Output != "" {
			path = s.Output
		}
		task.Outputs = append(task.Outputs, Output{path, format})
	}
}

func withoutExtension(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// claimTo rates how surely an output with that stem, in any format, is the task's: 2 for its input's content,
// and 1 more for its path. With twin, only outputs that were named for a twin count.
func (t Task) claimTo(stem string, twin bool) (strongest int) {
	for _, format := range append(transcript.Formats(), transcript.DOCX) {
		path := stem + "." + string(format)
		s, ok := stampOf(path)
		if !ok || s.Twin != twin {
			continue
		}
		info, err := os.Stat(t.Input)
		if err != nil || !info.Mode().IsRegular() {
			return 0
		}
		claim, input := 0, origin{path: t.Input, size: info.Size(), modified: info.ModTime(), changed: changeTime(t.Input, info)}
		if s.State == input.state() || s.Sample == input.sample() {
			claim = 2
		}
		if SamePlace(s.sourceOf(path), t.Input) {
			claim++
		}
		strongest = max(strongest, claim)
	}
	return strongest
}
