import json
from pathlib import Path

import numpy as np
import pytest

from eval import conversations, speakers
from eval.corpus import Span
from eval.speakers import Spoken

TRUE = [Spoken(0, 6, "anna"), Spoken(5, 8, "ben"), Spoken(9, 10, "anna")]


def test_labels_are_paired_with_people_and_overlap_counts_twice() -> None:
    got = speakers.score(TRUE, [], [Spoken(0, 6, "B"), Spoken(6, 8.5, "A"), Spoken(9, 10, "A")], [])
    assert (got["speech"], got["missed"], got["added"], got["confused"], got["counted"]) == (1000, 100, 50, 100, 1)


def test_a_speaker_who_is_split_is_confused_for_the_smaller_part() -> None:
    got = speakers.score(TRUE[:1], [], [Spoken(0, 4, "A"), Spoken(4, 6, "B")], [])
    assert (got["confused"], got["counted"]) == (200, 0)


def test_a_word_in_an_overlap_belongs_to_whoever_said_it() -> None:
    said = [Spoken(5, 5.5, "anna", "so", "turn"), Spoken(5.1, 5.6, "ben", "Yes,", "aside"), Spoken(9, 10, "anna", "no", "reply")]
    words = [Spoken(5, 5.5, "ben", " yes."), Spoken(9, 10, "ben", " No."), Spoken(20, 21, "ben", " invented")]
    got = speakers.score(TRUE, said, TRUE, words)
    assert (got["words"], got["right"], got["replies"], got["right_replies"]) == (2, 1, 1, 0)


def test_a_transcript_without_speakers_is_refused(tmp_path: Path) -> None:
    (tmp_path / "a.rttm").write_text("SPEAKER a 1 0 1 <NA> <NA> anna <NA> <NA>\n")
    (tmp_path / "a.json").write_text(json.dumps({"segments": [{"words": [{"start": 0, "end": 1, "word": " a"}]}]}))
    with pytest.raises(SystemExit, match=r"a\.json is not what whisper transcribe --diarize"):
        speakers.main([str(tmp_path), "--outputs", str(tmp_path)])


def test_a_made_conversation_has_each_voice_where_its_reference_says(tmp_path: Path) -> None:
    pitches, time = {"low": 300, "mid": 700, "high": 1500}, np.arange(60 * conversations.RATE) / conversations.RATE
    words = [Span(start + 0.2, start + 0.8, "word") for start in range(59)]
    readers = {
        name: [conversations.Chapter((0.05 * np.sin(2 * np.pi * pitch * time)).astype(np.float32), [[word] for word in words])]
        for name, pitch in pitches.items()
    }
    conversations.make(np.random.default_rng(0), readers, 3, 60, tmp_path / "clean-3")
    audio = np.frombuffer(conversations.ffmpeg("-i", tmp_path / "clean-3.opus", "-ar", "16000", "-f", "f32le", "-"), np.float32)
    turns = speakers.read_turns(tmp_path / "clean-3.rttm")
    assert {turn.speaker for turn in turns} == set(pitches)
    assert "reply" in {word.kind for word in speakers.read_words(tmp_path / "clean-3.said.tsv")}
    for turn in turns:
        clip = audio[round(turn.start * conversations.RATE) : round(turn.end * conversations.RATE)]
        assert abs(np.mean(clip * np.exp(2j * np.pi * pitches[turn.speaker] * time[: len(clip)]))) > 0.008
