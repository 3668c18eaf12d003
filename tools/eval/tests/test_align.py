from collections import Counter

import pytest

from eval.align import Line, score_cues, score_script, spoiled_cues
from eval.corpus import Span
from eval.files import EvalError


def test_a_script_is_scored_by_its_lines() -> None:
    script = [Line("A B", 1.0), Line("X Y"), Line("C D", 5.0), Line("Z"), Line("E", 9.0)]
    timed = [Span(1.2, 2, " A"), Span(2, 3, " B"), Span(5.4, 6, " C"), Span(6, 7, " D"), Span(7, 8, " Z")]
    discarded = [Span(3, 3, " X Y"), Span(8, 8, " E")]
    assert score_script(script, timed, discarded) == Counter(true=3, on_time=1, foreign=2, reported=1, words=5, lost=1)
    with pytest.raises(EvalError):
        score_script(script, timed[1:], discarded)


def test_cues_need_both_edges() -> None:
    true = [Span(0, 2, "A"), Span(100, 102, "B")]
    assert score_cues(true, [Span(0.1, 2.1, "A"), Span(50, 51, "X"), Span(100, 102.3, "B")]) == Counter(cues=2, right=1, extra=1)
    assert [(round(cue.start, 1), cue.text) for cue in spoiled_cues(true, ["X"])] == [(7, "A"), (111, "X"), (131.8, "B")]
