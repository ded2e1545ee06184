import numpy as np

from engine.documents.local_model import _lean


def test_only_what_all_vectors_of_a_model_share_is_taken_out():
    apart = np.eye(21, dtype=np.float32)
    assert not _lean(apart[:20]).any()
    leaning = apart[:20] + 2 * apart[20]
    assert _lean(leaning) @ apart[20] > 0.99
