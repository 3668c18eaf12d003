package main

import (
	"encoding/hex"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/dialogue"
	"github.com/whisper/whisper/internal/testenv/weights"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"whisper": main})
}

// TestScripts runs the command as a user would, with no model at hand and no network.
func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

// TestScriptsWithTiny runs the command on real weights, whose folder is in $TINY.
func TestScriptsWithTiny(t *testing.T) {
	runScripts(t, "testdata/tiny", "TINY="+testenv.Model(t, "tiny"), "WHISPER_HOME="+t.TempDir(), "WHISPER_DEVICE=cpu")
}

// TestScriptsWithSpeakers adds the networks for speakers, and a talk with its voices in the folder $DIALOGUE.
func TestScriptsWithSpeakers(t *testing.T) {
	runScripts(t, "testdata/speakers", "TINY="+testenv.Model(t, "tiny"), "WHISPER_HOME="+weights.Home(t), "WHISPER_DEVICE=cpu",
		"DIALOGUE="+dialogue.New(t).Folder(t))
}

func runScripts(t *testing.T, dir string, variables ...string) {
	hub := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(hub.Close)
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SAMPLES", filepath.Join(testenv.Root(t), "samples"))
			env.Setenv("HF_HOME", filepath.Join(env.WorkDir, ".huggingface"))
			env.Setenv("HF_ENDPOINT", hub.URL)
			env.Setenv("MODELSCOPE_ENDPOINT", hub.URL)
			env.Vars = append(env.Vars, variables...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "refused": refused, "words": sameWords, "head": head, "bytes": writeBytes,
		},
	})
}

// status runs a program and checks its exit status: status 2 whisper --wrong.
func status(script *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		script.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// refused is status, and checks that the only output is one line of error: refused 2 'pattern' whisper --wrong.
func refused(script *testscript.TestScript, _ bool, args []string) {
	status(script, false, slices.Concat(args[:1], args[2:]))
	line := script.ReadFile("stderr")
	if script.ReadFile("stdout") != "" || strings.Count(line, "\n") != 1 || !regexp.MustCompile(args[1]).MatchString(line) {
		script.Fatalf("want only one line of error that matches %s", args[1])
	}
}

// sameWords compares two texts apart from case and punctuation: words stdout want.txt.
func sameWords(script *testscript.TestScript, _ bool, args []string) {
	if got, want := plainWords(script.ReadFile(args[0])), plainWords(script.ReadFile(args[1])); !slices.Equal(got, want) {
		script.Fatalf("got the words %v, want %v", got, want)
	}
}

func plainWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

// head writes the start of a file to stdout: head 1000 FILE.
func head(script *testscript.TestScript, _ bool, args []string) {
	size, err := strconv.Atoi(args[0])
	script.Check(err)
	_, err = script.Stdout().Write([]byte(script.ReadFile(args[1])[:size]))
	script.Check(err)
}

// writeBytes makes a file of bytes that are given in hexadecimal: bytes FILE fffe.
func writeBytes(script *testscript.TestScript, _ bool, args []string) {
	data, err := hex.DecodeString(args[1])
	script.Check(err)
	script.Check(os.WriteFile(script.MkAbs(args[0]), data, 0o666))
}
