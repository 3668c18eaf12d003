package job

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// nameOutputs gives each task its outputs.
func (s *Spec) nameOutputs(tasks []Task) {
	names := canonicalNames{}
	twins := map[string][]*Task{}
	for i := range tasks {
		task := &tasks[i]
		task.Replace, task.overwrite, task.muxes = s.Overwrite || s.Output != "", s.Overwrite, s.Mux
		s.name(task, withoutExtension(s.mirror(task)))
		if key := names.of(withoutExtension(task.Input) + "."); task.err == nil && s.Output == "" {
			twins[key] = append(twins[key], task)
		}
	}
	for _, group := range twins {
		if !slices.ContainsFunc(group, func(task *Task) bool { return filepath.Base(task.Input) != filepath.Base(group[0].Input) }) {
			continue
		}
		// A recording that was there first is not done again under a new name.
		first := slices.IndexFunc(group, (*Task).ownsOutput)
		for _, task := range group {
			if first < 0 || filepath.Base(task.Input) != filepath.Base(group[first].Input) {
				s.name(task, s.mirror(task))
			}
		}
	}
	for i := range tasks {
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

// ownsOutput reports whether one of the task's outputs is there, with the stamp of its input.
func (t Task) ownsOutput() bool {
	info, err := os.Stat(t.Input)
	return err == nil && info.Mode().IsRegular() && slices.ContainsFunc(t.Outputs, func(output Output) bool {
		s, ok := stampOf(output.Path)
		return ok && s.Sample == (&origin{path: t.Input, size: info.Size()}).sample()
	})
}
