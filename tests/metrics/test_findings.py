import numpy as np

from tasks.metrics.tally import BITS_PER_BYTE, Tally
from tasks.report.document_findings import by_era_and_speaker
from tasks.report.findings import copying
from tasks.report.pair_findings import OURS, best_and_worst, by_length
from transformer.tokens.steering import Passage

KNOWN = "Four score and seven years ago our fathers brought forth on this continent"  # 62 letters


def test_copying_counts_long_runs_whatever_their_case_and_spacing():
    written = [KNOWN.upper().replace(" ", ", ") + "z" * 62, "Four score and seven"]
    table = copying(written, ["q" * 50], ["Something else.", f"He said: {KNOWN} a new nation."])
    assert table.rows[1][1:] == ["141", f"{62 / 141:.1%}", "62"]
    assert table.rows[2][1:] == ["50", "0.0%", "0"]
    assert copying([""], [], []).rows[1][1:] == ["0", "0.0%", "0"]


def test_groups_are_scored_by_their_bytes():
    passages = [Passage("", "Ann", 1801), Passage("", "Ann", 1801), Passage("", "Bo", 1990), Passage("")]
    tally = Tally(BITS_PER_BYTE, np.array([[10, 10], [90, 30], [5, 5], [7, 1]]))
    eras, speakers = by_era_and_speaker(tally, passages)
    assert (eras.groups, eras.scores[OURS]) == (["1801 (2)", "1990 (1)"], [2.5, 1])
    assert (speakers.groups, speakers.scores[OURS]) == (["Bo (1)", "Ann (2)"], [1, 2.5])
    assert by_era_and_speaker(tally[[3]], passages[3:]) == []


def test_translations_are_banded_by_length_and_ranked():
    references = ["a b c d", "e f g h", "i j k l m n o p", "q r s t u v w x"]
    systems = {OURS: [*references[:2], "z", "q r"], "other": references}
    found = by_length(systems, references, "en")
    assert found.groups == ["4 (2)", "8 (2)"]
    assert np.round(list(found.scores.values())).tolist() == [[100, 0], [100, 100]]
    best, worst = best_and_worst(["1", "2", "3", "4"], systems, references)
    assert [row[0] for row in best.rows] == ["source", "1", "2"]
    assert worst.rows[1] == ["3", references[2], "z", references[2], "0"]
