package whisper

import (
	"errors"

	"github.com/whisper/whisper/internal/backend"
	"github.com/whisper/whisper/internal/driver"
)

func listCards() ([]Device, error) {
	if _, err := driver.Load(); err != nil {
		return nil, err
	}
	return nil, errors.New("this build has no CUDA back end")
}

func openCard(int, Options) (backend.Device, error) {
	_, err := listCards()
	return nil, err
}
