"""Checks the server at OPENAI_BASE_URL with OpenAI's official Python client."""

import base64
import json
import os
import unittest
import wave
from array import array
from pathlib import Path

import openai
from openai.resources.realtime.realtime import RealtimeConnection
from openai.types.audio import TranscriptionDiarized, TranscriptionTextSegmentEvent
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter

SAMPLES = Path(os.environ["SAMPLES"])
HELLO = SAMPLES / "hello.wav"
MODEL = "whisper-1"
PHRASE = "This short recording"


class Client(unittest.TestCase):
    """Each format, streaming and errors."""

    def setUp(self) -> None:
        self.client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"])
        self.addCleanup(self.client.close)
        self.api = self.client.audio.transcriptions

    def test_json(self) -> None:
        self.assertIn(PHRASE, self.api.create(model=MODEL, file=HELLO).text)

    def test_verbose_json(self) -> None:
        result = self.api.create(
            model=MODEL,
            file=HELLO,
            language="en",
            temperature=0,
            response_format="verbose_json",
            timestamp_granularities=["word", "segment"],
        )
        type(result).model_validate(result.model_dump())  # the client itself does not check types
        self.assertEqual(result.language, "english")
        self.assertAlmostEqual(result.duration, 5.5, places=1)
        self.assertEqual(" ".join(word.word for word in result.words or []), result.text)
        self.assertEqual("".join(segment.text for segment in result.segments or []).strip(), result.text)

    def test_plain_formats(self) -> None:
        self.assertIn(PHRASE, self.api.create(model=MODEL, file=HELLO, response_format="text"))
        self.assertRegex(self.api.create(model=MODEL, file=HELLO, response_format="srt"), r"^1\n00:00:0.*\nHello")
        self.assertRegex(self.api.create(model=MODEL, file=HELLO, response_format="vtt"), r"^WEBVTT\n\n00:0.*\nHello")

    def test_streaming(self) -> None:
        events = list(self.api.create(model=MODEL, file=HELLO, stream=True))
        deltas = "".join(event.delta for event in events if event.type == "transcript.text.delta")
        self.assertIn(PHRASE, deltas)
        self.assertEqual([event.text for event in events if event.type == "transcript.text.done"], [deltas])

    def test_speakers(self) -> None:
        model = "gpt-4o-transcribe-diarize"
        result = self.api.create(model=model, file=HELLO, response_format="diarized_json", chunking_strategy="auto")
        segments = TranscriptionDiarized.model_validate(result.model_dump()).segments
        self.assertEqual({segment.speaker for segment in segments}, {"A"})
        events = self.api.create(
            model=model,
            file=HELLO,
            response_format="diarized_json",
            stream=True,
            known_speaker_names=["agent"],
            known_speaker_references=["data:audio/wav;base64," + base64.b64encode(HELLO.read_bytes()).decode()],
        )
        whole = [event.model_dump() for event in events if event.type == "transcript.text.segment"]
        streamed = [TranscriptionTextSegmentEvent.model_validate(event) for event in whole]
        self.assertEqual([(event.speaker, event.text) for event in streamed], [("agent", segment.text) for segment in segments])

    def test_warnings(self) -> None:
        cut = ("cut.wav", HELLO.read_bytes()[:100_000])
        self.assertIn("cut off", self.api.create(model=MODEL, file=cut).model_dump()["warnings"][0])
        self.assertIn("cut off", list(self.api.create(model=MODEL, file=cut, stream=True))[-1].model_dump()["warnings"][0])
        raw = self.api.with_raw_response.create(model=MODEL, file=cut, response_format="srt")
        self.assertIn("cut off", json.loads(raw.headers["Whisper-Warnings"])[0])

    def test_translation(self) -> None:
        self.assertIn("recording", self.client.audio.translations.create(model=MODEL, file=HELLO).text)

    def test_models(self) -> None:
        self.assertIn(MODEL, [model.id for model in self.client.models.list()])
        self.assertEqual(self.client.models.retrieve(MODEL).id, MODEL)

    def test_errors(self) -> None:
        with self.assertRaises(openai.BadRequestError) as caught:
            self.api.create(model=MODEL, file=SAMPLES / "hello.txt", stream=True)
        self.assertEqual(caught.exception.param, "file")
        with self.assertRaises(openai.NotFoundError):
            self.api.create(model="other", file=HELLO)
        with self.assertRaises(openai.AuthenticationError):
            self.client.with_options(api_key="wrong").audio.transcriptions.create(model=MODEL, file=HELLO)
        with self.assertRaisesRegex(openai.APIStatusError, "413.*longer than the limit"):
            self.api.create(model=MODEL, file=SAMPLES / "garden.mp3")


def hello_at_24_khz() -> bytes:
    """Return the sample as Realtime sessions take it, by linear interpolation."""
    with wave.open(str(HELLO)) as file:
        samples = array("h", file.readframes(file.getnframes()))
    pairs = ((samples[i * 2 // 3], samples[i * 2 // 3 + 1], i * 2 % 3) for i in range((len(samples) - 1) * 3 // 2))
    return array("h", (left + (right - left) * thirds // 3 for left, right, thirds in pairs)).tobytes()


class Realtime(unittest.TestCase):
    """Transcription sessions, with every event checked against the client's own types."""

    def connect(self, model: str) -> RealtimeConnection:
        client = self.enterContext(openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"]))
        return self.enterContext(client.realtime.connect(model=model, extra_query={"intent": "transcription"}))

    def until(self, connection: RealtimeConnection, last: str) -> list[RealtimeServerEvent]:
        adapter: TypeAdapter[RealtimeServerEvent] = TypeAdapter(RealtimeServerEvent)
        events: list[RealtimeServerEvent] = []
        while not events or not events[-1].type.endswith((last, "error")):
            events.append(adapter.validate_json(connection.recv_bytes()))
        self.assertTrue(events[-1].type.endswith(last), events[-1])
        return events

    def check_text(self, events: list[RealtimeServerEvent]) -> None:
        deltas = "".join(event.model_dump()["delta"] for event in events if event.type.endswith("transcription.delta"))
        self.assertIn(PHRASE, deltas)
        self.assertEqual(events[-1].model_dump()["transcript"], deltas)

    def test_commit(self) -> None:
        connection = self.connect("gpt-live-transcribe")
        connection.input_audio_buffer.commit()
        self.until(connection, "error")
        connection.input_audio_buffer.append(audio=base64.b64encode(hello_at_24_khz()).decode())
        connection.input_audio_buffer.commit()
        self.check_text(self.until(connection, "completed"))

    def test_turns(self) -> None:
        connection = self.connect("gpt-4o-transcribe")
        connection.session.update(
            session={
                "type": "transcription",
                "audio": {
                    "input": {
                        "format": {"type": "audio/pcm", "rate": 24000},
                        "transcription": {"language": "en"},
                        "turn_detection": {"type": "server_vad", "silence_duration_ms": 1500},
                    }
                },
            }
        )
        self.until(connection, "session.updated")
        connection.input_audio_buffer.append(audio=base64.b64encode(hello_at_24_khz() + bytes(3 * 48000)).decode())
        events = self.until(connection, "completed")
        self.assertEqual(events[0].type, "input_audio_buffer.speech_started")
        self.check_text(events)


if __name__ == "__main__":
    unittest.main()
