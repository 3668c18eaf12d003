package app

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// storeEdits stores a list of edits, all or none, and returns the document that they made.
func (a *App) storeEdits(it *item, edits []edit) (*document, error) {
	it.editing.Lock()
	defer it.editing.Unlock()
	var applied []edit
	d, err := a.finishedText(it, func(d *document) (err error) {
		var lost []displaced
		if applied, lost, err = it.applyEdits(edits, d); err != nil || len(lost) == 0 {
			return err
		}
		return a.update(it, func() error { // before the transcript loses it
			it.Displaced = slices.Concat(it.Displaced, lost)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	if it.lastEdits == nil {
		it.lastEdits = map[pen]edit{}
	}
	var keys []int64
	for _, e := range applied {
		e.Base = nil
		it.lastEdits[e.pen], keys = e, append(keys, e.Line)
	}
	a.announce(it, d, keys)
	return d, nil
}

// announce tells the pages of lines that have changed.
func (a *App) announce(it *item, d *document, keys []int64) {
	a.change(func() {
		if it.edited == nil {
			it.edited = map[int64]int{}
		}
		it.Edits, it.Segments = it.Edits+1, len(d.lines)
		for _, key := range keys {
			it.edited[key] = it.Edits
		}
	})
}

// edit answers a list of edits with their lines as they are stored.
func (a *App) edit(w http.ResponseWriter, r *http.Request, it *item) error {
	var edits []edit
	if err := decode(r, &edits); err != nil {
		return err
	}
	d, err := a.storeEdits(it, edits)
	if err != nil {
		return err
	}
	keys := map[int64]int{}
	for _, e := range edits {
		keys[e.Line] = 0
	}
	return reply(w, d.show(keys))
}

// getEdits answers with the lines that have changed since the item's Edits had some value.
func (a *App) getEdits(w http.ResponseWriter, r *http.Request, it *item) error {
	after, _ := strconv.Atoi(r.FormValue("after")) // without one, since the launch
	a.mutex.Lock()
	edited := maps.Clone(it.edited)
	a.mutex.Unlock()
	maps.DeleteFunc(edited, func(_ int64, edits int) bool { return edits <= after })
	d, err := a.finishedText(it, nil)
	if err != nil {
		return err
	}
	return reply(w, d.show(edited))
}

// show returns the lines with the given keys in their order, and then those that are gone. It uses the keys up.
func (d *document) show(keys map[int64]int) []shown {
	list := []shown{}
	for i := range d.lines {
		if _, ok := keys[d.lines[i].Key]; ok {
			list = append(list, d.showLine(i))
			delete(keys, d.lines[i].Key)
		}
	}
	for key := range keys {
		list = append(list, shown{marks: marks{Key: key}, Removed: true})
	}
	return list
}

// dismiss forgets a displaced text.
func (a *App) dismiss(_ http.ResponseWriter, r *http.Request, it *item) error {
	return a.update(it, func() error {
		it.Displaced = slices.DeleteFunc(slices.Clone(it.Displaced), func(d displaced) bool { return d.Key == r.PathValue("key") })
		return nil
	})
}
