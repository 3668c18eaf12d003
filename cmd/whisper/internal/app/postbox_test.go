package app

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// sealer fetches a launch's key as a page does, and returns a function that seals letters with it.
func (s *session) sealer() func(content string) []byte {
	var postbox struct{ Key []byte }
	check(s.t, json.Unmarshal([]byte(s.call("POST", "postbox", "", 200)), &postbox))
	block, err := aes.NewCipher(postbox.Key)
	check(s.t, err)
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	check(s.t, err)
	return func(content string) []byte { return gcm.Seal(nil, nil, []byte(content), nil) }
}

func (s *session) origin() string { return strings.TrimSuffix(s.address, "/"+s.token+"/") }

func fetch(t *testing.T, method, address string, body []byte, status int) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, bytes.NewReader(body))
	check(t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer closeRead(response.Body)
	answer, err := io.ReadAll(response.Body)
	check(t, err)
	if response.StatusCode != status {
		t.Errorf("%s %s: got %d %q, want %d", method, address, response.StatusCode, answer, status)
	}
	return string(answer)
}

func TestAnEarlierPortTakesLettersAndGivesNothingOpenly(t *testing.T) {
	options := optionsFor(t, t.TempDir(), newScripted(true))
	old := start(t, options)
	item := old.upload("talk.wav")
	id := old.reach(done, 2).ID
	letter := old.sealer()(fmt.Sprintf(`{"receipt":"taken","item":%q,"edits":%s}`, id, editOf("a", 1, " One two.", " Uno two.")))
	follow := old.sealer()(`{"receipt":"asked","follow":true}`)
	old.stop()

	s := start(t, options)
	for _, path := range []string{"/" + old.token + "/api/state", "/" + s.token + "/api/state", "/" + s.token + "/", "/main.js"} {
		fetch(t, "GET", old.origin()+path, nil, 403)
	}
	fetch(t, "GET", s.origin()+"/"+old.token+"/api/state", nil, 403)
	fetch(t, "POST", old.origin()+"/letters", letter[:len(letter)-1], 403)
	fetch(t, "POST", old.origin()+"/letters", nil, 403)
	expect(t, s.call("GET", item+"/export/txt", "", 200), "One two. Three.\n")
	sealed := fetch(t, "POST", old.origin()+"/letters", follow, 200)
	expect(t, strings.Contains(sealed, s.token), false)
	answer, err := old.App.post.own.cipher().Open(nil, nil, []byte(sealed), nil)
	check(t, err)
	expect(t, string(answer), "asked "+s.address)
	expect(t, fetch(t, "POST", old.origin()+"/letters", letter, 200), "taken")
	expect(t, s.call("GET", item+"/export/txt", "", 200), "Uno two. Three.\n")

	s.call("PATCH", item+"/segments", editOf("b", 1, " Uno two.", " Eins two."), 200)
	s.stop()
	s = start(t, options)
	expect(t, fetch(t, "POST", old.origin()+"/letters", letter, 200), "taken")
	expect(t, s.call("GET", item+"/export/txt", "", 200), "Eins two. Three.\n")
}

func TestALetterRenamesAnItemUnlessItIsOvertaken(t *testing.T) {
	s := start(t, optionsFor(t, t.TempDir(), newScripted(false)))
	s.upload("talk.wav")
	id, seal := s.reach(running, 1).ID, s.sealer()
	for _, serial := range []int{2, 1} {
		letter := fmt.Sprintf(`{"receipt":"%d","item":%q,"edits":[],"renaming":{"writer":"a","serial":%[1]d,"name":"take %[1]d"}}`, serial, id)
		fetch(t, "POST", s.origin()+"/letters", seal(letter), 200)
	}
	expect(t, s.snapshot().Items[0].Name, "take 2")
}

func TestAPortThatTheUserChoseIsNotHeldLater(t *testing.T) {
	options := optionsFor(t, t.TempDir(), newScripted(true))
	options.FixedPort = true
	s := start(t, options)
	s.sealer()
	s.stop()
	expect(t, strings.Contains(start(t, options).call("POST", "postbox", "", 200), `"ports":[]`), true)
}

func TestSoundIsStoredOnceHoweverLateOrOftenItComes(t *testing.T) {
	options := optionsFor(t, t.TempDir(), newScripted(true))
	s := start(t, options)
	item, seal := s.post("recordings?rate=8000", ""), s.sealer()
	send := func(from int, sound string, last bool, status int) {
		t.Helper()
		head := fmt.Sprintf(`{"sound":{"recording":%q,"rate":8000,"from":%d,"last":%v}}`, strings.TrimPrefix(item, "items/"), from, last)
		s.serve(httptest.NewRequest(http.MethodPost, s.origin()+"/letters", bytes.NewReader(seal(head+"\n"+sound))), status)
	}
	send(0, "aa\n\n", false, 200)
	send(0, "aa\n\n", false, 200)
	send(2, "\n\nbb", false, 200)
	send(6, "odd", false, 400)
	send(-2, "aa", false, 400)
	s.stop()

	s = start(t, options)
	s.reach(done, 2)
	send(4, "bb", false, 200)
	expect(t, len(s.snapshot().Items), 1)
	send(4, "bbcc", false, 200)
	send(8, "dd", true, 200)
	send(8, "dd", true, 200)
	items := s.snapshot().Items
	expect(t, len(items), 2)
	expect(t, items[0].Name, items[1].Name+" (continued)")
	expect(t, s.call("GET", item+"/media", "", 200)[44:], "aa\n\nbb")
	expect(t, s.call("GET", "items/"+items[0].ID+"/media", "", 200)[44:], "ccdd")
}
