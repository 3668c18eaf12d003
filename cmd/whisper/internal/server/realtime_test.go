package server

import (
	"encoding/json"
	"fmt"
	"math/bits"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/transcript"
)

const realtimeRoute = "/v1/realtime"

type realtimeClient struct {
	fixture
	*websocket.Conn
}

func (f fixture) connect(query string, options *websocket.DialOptions) realtimeClient {
	f.t.Helper()
	connection, _, err := websocket.Dial(f.t.Context(), f.url+realtimeRoute+"?"+query, options) //nolint:bodyclose // Dial owns it
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = connection.CloseNow() })
	c := realtimeClient{f, connection}
	c.want("session.created", `"type":"transcription"`)
	return c
}

func (c realtimeClient) say(event string) { c.send(c.Conn, websocket.MessageText, []byte(event)) }

func (c realtimeClient) update(input string) {
	c.say(`{"type":"session.update","event_id":"mine","session":{"type":"transcription","audio":{"input":` + input + `}}}`)
}

func (c realtimeClient) play(sound []byte) {
	for part := range slices.Chunk(sound, 33333) { // which splits samples
		c.say(string(must(json.Marshal(object{"type": "input_audio_buffer.append", "audio": part}))))
	}
}

type serverEvent struct {
	Type, Delta, Transcript string
	ItemID                  string `json:"item_id"`
	Previous                string `json:"previous_item_id"`
	Start                   int    `json:"audio_start_ms"`
	End                     int    `json:"audio_end_ms"`
	raw                     string
}

func (c realtimeClient) next() (event serverEvent) {
	c.t.Helper()
	_, message, err := c.Read(c.t.Context())
	if err != nil {
		c.t.Fatal(err)
	}
	must(0, json.Unmarshal(message, &event))
	event.raw = string(message)
	return event
}

func (c realtimeClient) want(kind string, parts ...string) {
	c.t.Helper()
	if got := c.next(); got.Type != kind || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got.raw, part) }) {
		c.t.Fatalf("got %s, want %s with %s", got.raw, kind, parts)
	}
}

// item reads up to the end of an item. It returns the last words of its events' types, and its events merged.
func (c realtimeClient) item() (kinds string, all serverEvent) {
	c.t.Helper()
	var seen []string
	for !slices.Contains(seen, "completed") {
		event := c.next()
		if event.Type == "error" || all.ItemID != "" && event.ItemID != "" && event.ItemID != all.ItemID {
			c.t.Fatalf("got %s after %v", event.raw, seen)
		}
		deltas := all.Delta + event.Delta
		must(0, json.Unmarshal([]byte(event.raw), &all))
		seen, all.Delta = append(seen, event.Type[strings.LastIndex(event.Type, ".")+1:]), deltas
	}
	if all.Delta != all.Transcript {
		c.t.Errorf("the deltas are %q, and the text is %q", all.Delta, all.Transcript)
	}
	return strings.Join(slices.Compact(seen), " "), all
}

const commit = `{"type":"input_audio_buffer.commit"}`

func hello(t *testing.T) (sound []byte, text []string) {
	t.Helper()
	return must(os.ReadFile(testenv.Sample(t, "hello.wav")))[44:], words(string(must(os.ReadFile(testenv.Sample(t, "hello.txt")))))
}

// muLaw halves the rate of 16-bit samples, and encodes them.
func muLaw(sound []byte) (codes []byte) {
	for ; len(sound) >= 4; sound = sound[4:] {
		mean, sign := (int(int8(sound[1]))+int(int8(sound[3])))<<7+(int(sound[0])+int(sound[2]))/2, 0
		if mean < 0 {
			mean, sign = -mean, 0x80
		}
		biased := min(mean+0x84, 0x7fff)
		exponent := bits.Len(uint(biased)) - 8
		codes = append(codes, ^byte(sign|exponent<<4|biased>>(exponent+3)&15))
	}
	return codes
}

func TestRealtimeCommits(t *testing.T) {
	model := loadTiny(t)
	f := start(t, func(o *Options) { o.Models = []Model{model} })
	sound, text := hello(t)
	c := f.connect("model=gpt-live-transcribe", nil)
	c.update(`{"format":{"rate":16000},"transcription":{"language":"en","delay":"xhigh"}}`)
	c.want("session.updated", `"turn_detection":null`)
	c.play(sound[:32000])
	c.say(`{"type":"input_audio_buffer.clear"}`)
	c.say(commit)
	c.want("input_audio_buffer.cleared")
	c.want("error", "input_audio_buffer_commit_empty")

	c.play(sound)
	c.say(commit)
	kinds, first := c.item()
	if kinds != "delta committed added done completed" || !slices.Equal(words(first.Transcript), text) || first.Previous != "" {
		t.Errorf("got %s: %+v", kinds, first)
	}
	for _, size := range []int{1, 3200} {
		c.play(make([]byte, size))
		c.say(commit)
		if kinds, silent := c.item(); kinds != "committed added done completed" || silent.Previous == "" {
			t.Errorf("silence gives %s: %+v", kinds, silent)
		}
	}
	c.update(`{"format":{"type":"audio/pcmu"}}`)
	c.want("session.updated", `"format":{"type":"audio/pcmu"}`, `"language":"en"`)
	c.play(muLaw(sound))
	c.say(commit)
	if _, got := c.item(); !strings.Contains(got.Transcript, "short recording") {
		t.Errorf("G.711 gives %+v", got)
	}
	must(0, c.Close(websocket.StatusNormalClosure, ""))
	f.await(`whisper_requests_total{route="realtime",status="101"} 1`)
}

func TestRealtimeTurns(t *testing.T) {
	model := loadTiny(t)
	const site = "https://notes.example"
	f := start(t, func(o *Options) {
		o.Models, o.Key, o.Origins = []Model{model}, "key", []string{site}
		o.Corrections = []transcript.Replacement{{From: "short recording", To: "clip"}}
	})
	sound, _ := hello(t)
	c := f.connect("intent=transcription", &websocket.DialOptions{
		Subprotocols: []string{"realtime", "openai-insecure-api-key.key"}, HTTPHeader: http.Header{"Origin": {site}},
	})
	c.update(`{"format":{"rate":16000},"transcription":{"language":"en","delay":"high"},"turn_detection":{"type":"server_vad","silence_duration_ms":1500}}`)
	c.want("session.updated", `"prefix_padding_ms":300`)
	c.play(slices.Concat(sound, make([]byte, 5*32000), sound, make([]byte, 3*32000)))
	previous := ""
	for _, start := range []int{0, 10500} {
		kinds, got := c.item()
		near := func(got, want int) bool { return got > want-700 && got < want+700 }
		if kinds != "speech_started delta speech_stopped committed added done completed" || got.Previous != previous ||
			!strings.Contains(got.Transcript, "This clip was") || !near(got.Start, start) || !near(got.End, start+5300+1500) {
			t.Errorf("got %s: %+v", kinds, got)
		}
		previous = got.ItemID
	}
}

func TestRealtimeSettings(t *testing.T) {
	f := start(t, nil)
	c := f.connect("", nil)
	for _, step := range [][2]string{
		{`{"transcription":{"language":"de","prompt":"Hallo.","keywords":["Ulm"]}}`, `{"language":"de","prompt":"Hallo.","keywords":["Ulm"]},"turn_detection":{`},
		{`{"transcription":{"languages":["de","fr"],"prompt":null}}`, `{"languages":["de","fr"],"keywords":["Ulm"]}`},
		{`{"transcription":{"model":"gpt-live-transcribe"}}`, `"turn_detection":null`},
		{`{"turn_detection":{"type":"server_vad","silence_duration_ms":900}}`, `"silence_duration_ms":900`},
		{`{"noise_reduction":{"type":"far_field"}}`, `"silence_duration_ms":900`},
		{`{"turn_detection":null}`, `"turn_detection":null`},
	} {
		c.update(step[0])
		c.want("session.updated", step[1])
	}
	for input, cause := range map[string]string{
		`{"transcription":{"languages":["Klingon"]}}`: "Klingon", `{"transcription":{"model":"other"}}`: "model_not_found",
		`{"transcription":{"delay":"none"}}`: "delay", `{"format":{"type":"audio/opus"}}`: "audio/opus", `{"format":{"rate":1}}`: "rate",
		`{"format":{"type":"audio/pcma","rate":16000}}`: "8000", `{"format":"pcm16"}`: "format cannot be this string",
		`{"turn_detection":{"type":"semantic_vad"}}`: "use server_vad", `{"turn_detection":{"silence_duration_ms":0}}`: "from 100",
	} {
		c.update(input)
		c.want("error", cause, `"event_id":"mine"`)
	}
	for event, cause := range map[string]string{
		`hello`: "JSON", `{"type":"response.create"}`: "response.create", `{"type":"session.update"}`: "no session",
		`{"type":"session.update","session":{"type":"realtime"}}`: "only transcription",
		`{"type":"input_audio_buffer.append","audio":"?"}`:        "base64", `{"type":"input_audio_buffer.append"}`: "no audio",
	} {
		c.say(event)
		c.want("error", cause)
	}
	c.update(`{}`)
	c.want("session.updated", `"rate":24000`, `"languages":["de","fr"]`, `"turn_detection":null`)
}

func TestRealtimeLimits(t *testing.T) {
	model := loadTiny(t)
	f := start(t, func(o *Options) { o.Models, o.Limits.Streams, o.Limits.Duration = []Model{model}, 1, time.Second })
	upgrade := func(query string) *http.Request { return with(f.get(realtimeRoute+"?"+query), "Upgrade", "websocket") }
	f.expect(f.get(realtimeRoute), http.StatusBadRequest, "WebSocket")
	f.expect(upgrade("intent=talk"), http.StatusBadRequest)
	f.expect(upgrade("model=gpt-realtime"), http.StatusNotFound)

	c := f.connect("", nil)
	f.expect(upgrade(""), http.StatusTooManyRequests)
	c.play(make([]byte, 4800))
	must(0, c.CloseNow())
	f.await(fmt.Sprintf(`whisper_requests_total{route="realtime",status="%d"} 1`, statusGone))

	c = f.connect("", nil)
	c.play(make([]byte, 48002))
	f.listen(c.Conn, websocket.StatusPolicyViolation, "longer than the limit")
	f.await("whisper_active_streams 0")

	c = f.connect("", nil)
	c.play(make([]byte, 4800))
	go f.Close()
	f.listen(c.Conn, websocket.StatusGoingAway, "shutting down")

	impatient := start(t, func(o *Options) { o.Limits.ReadTime = time.Second / 10 })
	impatient.listen(impatient.connect("", nil).Conn, websocket.StatusPolicyViolation, "nothing was sent")
}
