package tune

import (
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/whisper/whisper/disk"
)

// course is how far a training has come.
type course struct {
	// Key stands for the model, the settings and the windows.
	Key          string
	Step, Stalls int
	// Mean is that of the rounds' adapters, in which later ones count for more.
	Mean []float32
	// Best is the Mean that missed the least, and nil while Missed is the share without an adapter.
	Best   []float32
	Missed float64
	// State is the network's, as it was last saved.
	State []float32
}

// courseVersion rises when a saved course would be taken up wrongly.
const courseVersion = 2

func (t *tuning) key(l lessons) string {
	hash := sha256.New()
	fmt.Fprintln(hash, courseVersion, t.Model.Fingerprint, t.Rank, t.Rate, t.FrozenEncoder)
	for _, windows := range [][]*window{l.learned, l.held} {
		for _, w := range windows {
			fmt.Fprintf(hash, "%s %q\n", w.language, w.text())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// resume takes up the saved course if it is of the same work, and else begins one.
func (t *tuning) resume(network learner, l lessons) (*course, error) {
	fresh := &course{Key: t.key(l)}
	saved, err := readCourse(t.folder.course())
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		t.Notice(fmt.Sprintf("starting anew, since %s cannot be read: %v", t.folder.course(), err))
	case saved.Key != fresh.Key:
		t.Notice("starting anew, since the unfinished tuning had another model, other settings or other text")
	default:
		t.Remark(fmt.Sprint("carrying on from step ", saved.Step))
		network.SetState(saved.State)
		return saved, nil
	}
	state, err := network.State()
	if err != nil {
		return nil, err
	}
	fresh.Mean = slices.Clone(state[:network.AdapterSize()])
	score, err := t.scoreHeld(network, fresh.Mean, l)
	if fresh.Missed = score.Missed; err == nil {
		t.Remark(fmt.Sprintf("without an adapter, the model misses %.1f%% of the tokens that are held back", 100*score.Missed))
	}
	return fresh, err
}

func readCourse(path string) (*course, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	c := new(course)
	return c, gob.NewDecoder(file).Decode(c)
}

func (t *tuning) save(network learner, c *course) (err error) {
	if c.State, err = network.State(); err != nil {
		return err
	}
	path := t.folder.course()
	return disk.Replace(path, path+".partial", 0o600, func(file *os.File) error { return gob.NewEncoder(file).Encode(c) })
}
