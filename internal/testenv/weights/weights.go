// Package weights gives tests the networks that tell speakers apart. It is apart from testenv
// since it imports models, whose own tests import that.
package weights

import (
	"testing"

	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/models"
)

// Speakers returns the weights of both networks. It downloads the segmentation if need be, but never asks ModelScope.
func Speakers(t testing.TB) *models.Speakers {
	t.Helper()
	locals, err := models.ListSpeakers()
	if err != nil {
		testenv.Skip(t, "needs the networks for speakers: %v", err)
	}
	for _, local := range locals {
		if local.Name == "speaker-voices" && local.Path == "" {
			testenv.Skip(t, `needs %s: run "make test-voices" or "whisper models pull %[1]s"`, local.Name)
		}
	}
	speakers, err := models.OpenSpeakers(t.Context(), models.Options{})
	if err != nil {
		testenv.Skip(t, "needs the networks for speakers: %v", err)
	}
	return speakers
}

// Home points WHISPER_HOME, for this test, at a new folder that holds both networks, and returns that.
func Home(t testing.TB) string {
	t.Helper()
	Speakers(t)
	locals, err := models.ListSpeakers()
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	t.Setenv("WHISPER_HOME", home)
	for _, local := range locals {
		if _, err := models.Import(t.Context(), local.Path, models.ImportOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	return home
}
