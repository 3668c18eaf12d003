"""Checks the server at OPENAI_BASE_URL with OpenAI's official Python client."""

import base64
import json
import os
import unittest
from pathlib import Path

import openai
from openai.types.audio import TranscriptionDiarized, TranscriptionTextSegmentEvent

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


if __name__ == "__main__":
    unittest.main()
