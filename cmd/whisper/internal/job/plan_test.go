package job

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/transcript"
)

func describePlan(spec Spec) string {
	plan, err := NewPlan(spec)
	if err != nil {
		return filepath.ToSlash(err.Error())
	}
	var outputs []string
	for _, task := range plan.Tasks {
		for _, output := range task.Outputs {
			outputs = append(outputs, fmt.Sprintf("%s(%s)", filepath.ToSlash(output.Path), output.Format))
		}
	}
	return strings.Join(outputs, " ")
}

func TestPlanNamesOutputs(t *testing.T) {
	inFolder(t, map[string]string{
		"talks/anna/interview.wav": "", "talks/ben/interview.WAV": "", "talks/ben/interview.txt": "",
		"talks/.hidden.wav": "", "talks/photo.jpg": "\xff\xd8\xff", "talks/memo": say(1),
		"twins/a.wav": "", "twins/a.mp3": "", "v1.2.mp3": "",
	})
	both := []transcript.Format{transcript.TXT, transcript.SRT, transcript.TXT}
	for _, test := range []struct {
		inputs string
		spec   Spec
		want   string
	}{
		{"v1.2.mp3", Spec{}, "-(txt)"},
		{"-", Spec{}, "-(txt)"},
		{"v1.2.mp3", Spec{Output: "x.SRT"}, "x.SRT(srt)"},
		{"v1.2.mp3", Spec{Output: "x.log"}, "x.log(txt)"},
		{"v1.2.mp3", Spec{Formats: both}, "v1.2.srt(srt) v1.2.txt(txt)"},
		{"v1.2.mp3 ./v1.2.mp3", Spec{}, "v1.2.txt(txt)"},
		{"talks/*/*.[wW]??", Spec{}, "talks/anna/interview.txt(txt) talks/ben/interview.txt(txt)"},
		{"talks/anna", Spec{}, "talks/anna/interview.txt(txt)"},
		{"talks -", Spec{OutputDir: "out"}, "out/anna/interview.txt(txt) out/ben/interview.txt(txt) out/memo.txt(txt) out/stdin.txt(txt)"},
		{"talks/anna talks/ben", Spec{OutputDir: "out"},
			"talks/anna/interview.wav and talks/ben/interview.WAV would both be written to out/interview.txt"},
		{"twins", Spec{}, "twins/a.mp3.txt(txt) twins/a.wav.txt(txt)"},
		{"twins/a.wav ./twins/a.mp3 twins/a.wav", Spec{OutputDir: "out"}, "out/a.wav.txt(txt) out/a.mp3.txt(txt)"},
		{"v1.2.mp3", Spec{Output: "talks/../v1.2.mp3"}, "the transcript of v1.2.mp3 would replace the input talks/../v1.2.mp3"},
		{"talks", Spec{Output: "x.txt"}, "--output takes one file in one format: use --output-dir for more"},
		{"v1.2.mp3", Spec{Output: "talks"}, "--output talks is a folder: use --output-dir"},
		{"-", Spec{Formats: both}, "standard input has no folder for its transcript to go in: use --output-dir"},
	} {
		test.spec.Inputs = strings.Fields(test.inputs)
		expect(t, fmt.Sprintf("%+v", test.spec), describePlan(test.spec), test.want)
	}
}

func TestPlanFollowsLinksButNotInCircles(t *testing.T) {
	inFolder(t, map[string]string{"in/a.wav": "", "elsewhere/b.wav": ""})
	for link, target := range map[string]string{"in/more": "../elsewhere", "in/again": ".", "a.txt": "in/a.wav"} {
		if err := os.Symlink(target, link); err != nil {
			testenv.Skip(t, "needs links: %v", err)
		}
	}
	expect(t, "outputs", describePlan(Spec{Inputs: []string{"in"}}), "in/a.txt(txt) in/more/b.txt(txt)")
	expect(t, "an output that links to the input", describePlan(Spec{Inputs: []string{"in/a.wav"}, Output: "a.txt"}),
		"the transcript of in/a.wav would replace the input a.txt")
}

func TestShardsSplitAFolderTheSameWayEverywhere(t *testing.T) {
	files := map[string]string{"there/added later.wav": ""}
	for i := range 90 {
		files[fmt.Sprintf("here/%d/caf\u00e9.wav", i)] = ""
		files[fmt.Sprintf("there/%d/cafe\u0301.wav", i)] = ""
	}
	inFolder(t, files)
	folders := func(root, shard string) (names []string) {
		parsed, err := ParseShard(shard)
		if err != nil {
			t.Fatal(err)
		}
		for _, task := range mustPlan(t, Spec{Inputs: []string{root}, Shard: parsed}) {
			if dir := filepath.Dir(task.name); dir != "." {
				names = append(names, dir)
			}
		}
		return names
	}
	seen := map[string]bool{}
	for _, pair := range [][2]string{{"0/3", "3/3"}, {"1/3", "1/3"}, {"2/3", "2/3"}} {
		here := folders("here", pair[0])
		expect(t, "shard "+pair[0], fmt.Sprint(folders("there", pair[1])), fmt.Sprint(here))
		if len(here) < 20 {
			t.Errorf("shard %s has %d of 90 files", pair[0], len(here))
		}
		for _, name := range here {
			expect(t, name+" is in two shards", seen[name], false)
			seen[name] = true
		}
	}
	expect(t, "files in some shard", len(seen), 90)
	for _, wrong := range []string{"", "1", "4/3", "0/0", "-1/3", "a/b", "1/2/3"} {
		if _, err := ParseShard(wrong); err == nil {
			t.Errorf("the shard %q was accepted", wrong)
		}
	}
}
