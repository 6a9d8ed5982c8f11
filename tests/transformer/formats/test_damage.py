import pytest

import transformer
from transformer.errors import DamagedError
from transformer.formats import checksums

from ...damage import cut_short, deleted, emptied, flipped

FILES = ["model.json", "weights.safetensors", "tokenizer.json", "vocabularies.json"]


@pytest.mark.parametrize("harm", [cut_short, emptied, flipped, deleted])
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_of_a_model_is_named(translator, tmp_path, name, harm):
    translator.save(tmp_path)
    harm(tmp_path / name)
    with pytest.raises(DamagedError, match=rf"{name} is (damaged|missing)\. Copy, save or export"):
        transformer.load(tmp_path)


@pytest.mark.parametrize("harm", [cut_short, emptied, deleted])
@pytest.mark.parametrize("name", FILES)
def test_without_checksums_a_file_that_cannot_be_read_is_named(translator, tmp_path, name, harm):
    translator.save(tmp_path)
    (tmp_path / checksums.FILE).unlink()
    harm(tmp_path / name)
    with pytest.raises(DamagedError, match=name):
        transformer.load(tmp_path)


@pytest.mark.parametrize("harm", [cut_short, emptied, deleted])
def test_losing_the_checksums_or_a_neighbouring_file_loses_no_model(trained, tmp_path, harm):
    (tmp_path / "notes.txt").write_text("the user's own")
    trained.save(tmp_path)
    (tmp_path / "notes.txt").unlink()
    assert transformer.load(tmp_path).network.size() == trained.network.size()
    harm(tmp_path / checksums.FILE)
    assert transformer.load(tmp_path).network.size() == trained.network.size()
