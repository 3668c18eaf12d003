package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/whisper/whisper/transcript"
)

// Standard is the name of standard input, and of standard output.
const Standard = "-"

// Spec names the inputs of a job, and says where their transcripts go.
type Spec struct {
	// Inputs are files, folders and Standard.
	Inputs []string
	// Formats default to the one that Output's extension names, or else to txt.
	Formats []transcript.Format
	// Output is the file for one input in one format, or Standard. It is replaced,
	// and set aside first unless it is as an earlier run wrote it, from an input that is still there.
	Output string
	// OutputDir gets STEM.EXT for each input, in the subfolders that the input is in.
	// Recordings of one folder that differ only in their extensions keep those in their stems.
	// With neither, one file in one format goes to Standard, and more go beside the inputs.
	OutputDir string
	// Overwrite replaces existing outputs. Otherwise one is kept, or set aside if it is not of its input.
	Overwrite bool
	// Translate names outputs STEM.en.EXT where the original has STEM.EXT.
	Translate bool
	// Mux makes Output a copy of the input, with the subtitles as a track.
	Mux bool
	// Read are the other files that the command reads. Like the inputs, they are never replaced.
	Read Inputs
	// Shard picks a part of the inputs.
	Shard Shard

	// watched says that the inputs are folders, even while one is missing.
	watched bool
}

// Plan is the work that a Spec stands for.
type Plan struct {
	Tasks []Task
	// Ignored counts the files in folders that are neither recordings nor transcripts.
	Ignored int
}

// Task is one recording and its outputs, which are all in one folder.
type Task struct {
	Input   string
	Outputs []Output
	Replace bool

	// name is the input's path below the folder that it was found in, or else its base name.
	name string
	// size is the input's in bytes, or 0 if it is not a regular file.
	size int64
	// err is why the input cannot be read.
	err error
	// overwrite says that what is replaced need not be kept.
	overwrite bool
	// named says that the user chose the output's name.
	named bool
	// converts says that the input is a transcript.
	converts bool
	// muxes says that the output is a video with the subtitles in it.
	muxes bool
	// twin says that the outputs keep the input's extension in their stem.
	twin bool
}

// Output is a file to write, or Standard.
type Output struct {
	Path   string
	Format transcript.Format
}

// NewPlan finds the inputs and names their outputs. Its error is a Spec that cannot be
// carried out. An input that cannot be read is no error here: its task fails when it runs.
func NewPlan(spec Spec) (Plan, error) {
	spec.Inputs = expand(spec.Inputs)
	if err := spec.settle(); err != nil {
		return Plan{}, err
	}
	var plan Plan
	for _, input := range spec.Inputs {
		plan.add(input)
	}
	spec.nameOutputs(plan.Tasks)
	// Collisions are looked for among all inputs, since shards do not see each other's outputs.
	if err := plan.checkCollisions(spec.Read); err != nil {
		return Plan{}, err
	}
	plan.Tasks = slices.DeleteFunc(plan.Tasks, func(task Task) bool { return !spec.Shard.holds(task.name) })
	if err := plan.checkReplaced(); err != nil {
		return Plan{}, err
	}
	return plan, nil
}

// checkReplaced refuses to replace what must not be, and to write a format under another's extension.
func (p *Plan) checkReplaced() error {
	for _, task := range p.Tasks {
		if !task.Replace {
			continue
		}
		for _, output := range task.Outputs {
			err := task.checkReplaceable(output.Path)
			if !task.muxes {
				err = cmp.Or(err, CheckExtension(output.Path, output.Format))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// OutputFormats returns the formats that are written: the Formats, or their default.
func (s *Spec) OutputFormats() []transcript.Format {
	if len(s.Formats) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(s.Formats)))
	}
	format, err := transcript.ParseFormat(filepath.Ext(s.Output))
	if err != nil {
		format = transcript.TXT
	}
	return []transcript.Format{format}
}

// ToStandard reports whether the one output goes to standard output.
func (s *Spec) ToStandard() bool {
	settled := *s
	settled.Inputs = expand(s.Inputs)
	return settled.settle() == nil && settled.Output == Standard
}

// settle fills in the defaults, and refuses what contradicts itself.
func (s *Spec) settle() error {
	if s.Mux {
		if err := s.settleMux(); err != nil {
			return err
		}
	}
	s.Formats = s.OutputFormats()
	single := !s.watched && len(s.Inputs) == 1 && !isFolder(s.Inputs[0]) && len(s.Formats) == 1
	switch {
	case len(s.Inputs) == 0:
		return errors.New("name a file or a folder to transcribe, or - for standard input")
	case s.Output != "" && s.OutputDir != "":
		return errors.New("--output and --output-dir exclude each other")
	case s.Output != "" && !single:
		return errors.New("--output takes one file in one format: use --output-dir for more")
	case isFolder(s.Output), s.Output != "" && os.IsPathSeparator(s.Output[len(s.Output)-1]):
		return fmt.Errorf("--output %s is a folder: use --output-dir", s.Output)
	case s.OutputDir == "" && !single && slices.Contains(s.Inputs, Standard):
		return errors.New("standard input has no folder for its transcript to go in: use --output-dir")
	case s.OutputDir == "" && s.Output == "" && single:
		s.Output = Standard
	}
	return nil
}

// checkCollisions drops a task that repeats another, and refuses two inputs with one
// output, and an output that is an input.
func (p *Plan) checkCollisions(inputs Inputs) error {
	names := canonicalNames{}
	for _, task := range p.Tasks {
		if task.Input != Standard {
			inputs.Add(task.Input)
		}
	}
	writers := map[string]string{}
	var distinct []Task
	for _, task := range p.Tasks {
		repeated := false
		for _, output := range task.Outputs {
			name := names.of(output.Path)
			other, taken := writers[name]
			switch {
			case task.err != nil || output.Path == Standard:
			case inputs.Has(output.Path):
				return fmt.Errorf("the transcript of %s would replace the input %s", task.Input, output.Path)
			case !taken:
				writers[name] = task.Input
			case names.of(other) == names.of(task.Input):
				repeated = true
			default:
				return fmt.Errorf("%s and %s would both be written to %s", other, task.Input, output.Path)
			}
		}
		if !repeated {
			distinct = append(distinct, task)
		}
	}
	p.Tasks = distinct
	return nil
}

// canonicalNames gives all paths to one file one name, whether it exists yet or not.
// It remembers the folders that it has resolved.
type canonicalNames map[string]string

func (c canonicalNames) of(path string) string {
	dir, base := filepath.Split(followLink(path))
	resolved, ok := c[dir]
	if !ok {
		resolved = dir
		if absolute, err := filepath.Abs(dir); err == nil {
			resolved = absolute
		}
		if target, err := filepath.EvalSymlinks(resolved); err == nil {
			resolved = target
		}
		c[dir] = resolved
	}
	name := filepath.Join(resolved, base)
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(name)
	}
	return name
}

// SamePlace reports whether two paths lead to one file, which need not exist yet.
func SamePlace(a, b string) bool {
	names := canonicalNames{}
	return names.of(a) == names.of(b)
}

// followLink returns the file that a symbolic link stands for, and any other path as it is.
func followLink(path string) string {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
	}
	return path
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return path != Standard && err == nil && info.IsDir()
}
