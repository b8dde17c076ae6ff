import hashlib
import json
import shutil
import wave
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler

import datasets
import pyarrow.parquet
import pytest
from support import CLIPS, ROOT, python, serving, sts_files, write_macs, write_zip

import simdiv
from simdiv import InputError
from simdiv.datasets import prepared
from simdiv.datasets.loading import prepare
from simdiv.datasets.source import Original, Source


def by_script(name, data_dir, output):
    python(ROOT / "datasets_scripts" / name / "prepare.py", "--data-dir", data_dir, "--output", output)
    return str(output)


def test_real_clotho_and_audiocaps(shared, tmp_path):
    clotho = datasets.load_dataset(by_script("clotho", shared / "data/clotho", tmp_path / "clotho"), "clips")
    assert clotho.num_rows == {"train": 3839, "validation": 1045, "test": 1045}
    assert sum(name.startswith(" ") for split in clotho.values() for name in split["file_name"]) == 3
    audiocaps = datasets.load_dataset(
        by_script("audiocaps", shared / "data/audiocaps", tmp_path / "audiocaps"), "clips"
    )
    clips = datasets.concatenate_datasets(list(audiocaps.values()))[:]
    assert (len(clips["hints"]), sum(map(len, clips["captions"])), all(clips["hints"])) == (51_308, 57_188, True)


def test_the_sts_stand_in(shared, tmp_path):
    folder = by_script("translated_sts", shared / "data/translated-sts-standin", tmp_path / "translated_sts")
    configs = datasets.get_dataset_config_names(folder)
    assert [len(datasets.load_dataset(folder, config)["test"]) for config in configs] == [16 * 125] + [125] * 16


def test_macs_at_full_size(tmp_path):
    files = write_macs(tmp_path, 3930)
    folder = by_script("macs", tmp_path, tmp_path / "macs")
    clips = datasets.load_dataset(folder, "clips")["train"]
    assert len(clips) == 3930
    for source, row in zip(files[:200], clips, strict=False):
        notes = source["annotations"]
        assert source["filename"].startswith(f"{row['scene']}-{row['city']}-")
        assert row["captions"] == [note["sentence"] for note in notes]
        assert row["tags"] == [[tag.replace("_", " ") for tag in note["tags"] or []] for note in notes]
        assert row["annotator_ids"] == [str(note["annotator_id"]) for note in notes]
        assert row["competences"] == [note["annotator_id"] / 200 for note in notes]
    captions = sum(len(source["annotations"]) for source in files)
    assert len(datasets.load_dataset(folder, "captions")["train"]) == captions
    assert sum(datasets.load_dataset(folder, "annotators")["train"]["caption_count"]) == captions


def test_macs_with_audio(originals, tmp_path):
    names = simdiv.load_dataset("macs", data_dir=originals)["train"]["file_name"][:]
    for name in names[1:]:
        with wave.open(str(tmp_path / name), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(name.encode().ljust(100))
    with pytest.raises(InputError, match=f"lacks '{names[0]}'"):
        simdiv.load_dataset("macs", data_dir=originals, audio_dir=tmp_path)
    shutil.copy(tmp_path / names[1], tmp_path / names[0])
    clips = simdiv.load_dataset("macs", data_dir=originals, audio_dir=tmp_path)["train"]
    assert isinstance(clips.features["audio"], datasets.Audio)
    assert clips.data["audio"][5]["bytes"].as_py() == (tmp_path / names[5]).read_bytes()
    assert simdiv.read_captions(clips).clip_ids == names


def test_a_prepared_folder_streams_without_simdiv(originals, tmp_path):
    script = (
        "import sys, json; sys.modules['simdiv'] = None; import datasets;"
        "print(json.dumps(next(iter(datasets.load_dataset(sys.argv[1], 'en-cs', streaming=True)['test']))))"
    )
    row = json.loads(python("-c", script, by_script("translated_sts", originals, tmp_path / "translated_sts")).stdout)
    assert row == {"sentence1": "EN first 0", "sentence2": "CS second 0", "score": 0.5, "language_pair": "en-cs"}


def test_hints_come_when_they_are_at_hand(originals):
    row = simdiv.load_dataset("audiocaps", "clips", originals)["test"][0]
    assert (row["youtube_id"], row["captions"], row["hints"]) == (
        "-test",
        CLIPS[0],
        ["Dog", "Male speech, man speaking"],
    )
    assert "hints" not in simdiv.load_dataset("audiocaps", "clips", originals, hints=False)["test"].features


def test_no_cache_serves_old_rows_for_an_edited_file(tmp_path):
    for items in (3, 5):
        write_zip(tmp_path / "dataset.zip", sts_files(items))
        assert len(simdiv.load_dataset("translated_sts", "de-fr", tmp_path)["test"]) == items
        prepare("translated_sts", tmp_path / "output", tmp_path)
        assert len(datasets.load_dataset(str(tmp_path / "output"), "de-fr")["test"]) == items


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dataset/STS.2017.input.track5.DE.first.txt": "one\ntwo\n"}, r"DE\.first\.txt has 2 lines.*has 4"),
        ({"../escape.txt": "x"}, "points outside"),
        ({"big.txt": None}, "unpacks to more"),
    ],
)
def test_bad_archives(tmp_path, change, message):
    write_zip(tmp_path / "dataset.zip", sts_files() | {name: text or " " * (65 << 20) for name, text in change.items()})
    with pytest.raises(InputError, match=message):
        simdiv.load_dataset("translated_sts", data_dir=tmp_path)


def test_an_interrupted_run_leaves_the_earlier_dataset(originals, tmp_path, monkeypatch):
    prepare("clotho", tmp_path, originals)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    write = prepared._write_parquet

    def write_one_then_stop(rows, path):
        write(rows[:1], path)
        raise KeyboardInterrupt

    monkeypatch.setattr(prepared, "_write_parquet", write_one_then_stop)
    with pytest.raises(KeyboardInterrupt):
        prepare("clotho", tmp_path, originals)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_runs_at_the_same_time_leave_one_whole_dataset(originals, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        folder, *_ = pool.map(lambda _: by_script("clotho", originals, tmp_path / "clotho"), range(3))
    assert datasets.load_dataset(folder).num_rows == {"train": 3, "validation": 3, "test": 3}


@pytest.mark.parametrize("name", ["README.md", "data/mine.csv"])
def test_other_files_are_never_replaced(originals, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="another output"):
        prepare("clotho", tmp_path, originals)
    assert (tmp_path / name).read_text() == "mine"


def test_format_1_opens_and_a_later_one_is_refused(tmp_path):
    (tmp_path / "data/clips").mkdir(parents=True)
    pyarrow.parquet.write_table(
        pyarrow.table({"file_name": ["a"], "captions": [["x", "y"]]}), tmp_path / "data/clips/test.parquet"
    )
    stated = {"format": 1, "dataset": "clotho", "configs": {"clips": ["test"]}}
    (tmp_path / "data/simdiv.json").write_text(json.dumps(stated))
    assert simdiv.audit(tmp_path, measures="none").table.captions.clips() == [("x", "y")]
    (tmp_path / "data/simdiv.json").write_text(json.dumps(stated | {"format": 2}))
    with pytest.raises(InputError, match="format 2"):
        simdiv.audit(tmp_path)


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """Serves the list's entries in turn: each a body, and the length that is claimed for it."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body, length = replies.pop(0)
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("SIMDIV_CACHE", str(tmp_path))
    with serving(Handler) as address:
        monkeypatch.setenv("SIMDIV_MIRROR", address)
        yield replies


def test_a_download_that_breaks_off_is_tried_again_and_then_cached(mirror, originals):
    body = (originals / "dataset.zip").read_bytes()
    mirror += [(body[:100], len(body)), (body, len(body))]
    assert [len(simdiv.load_dataset("translated_sts")["test"]) for _ in range(2)] == [64, 64]
    assert not mirror


def test_a_wrong_checksum_leaves_no_file(mirror, tmp_path):
    original = Original("file.csv", "https://example.org/file.csv", hashlib.md5(b"right").hexdigest())
    mirror += [(b"wrong", 5)] * 3 + [(b"right", 5)]
    with pytest.raises(InputError, match="MD5"):
        Source("macs", None).get(original)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert Source("macs", None).get(original).read_bytes() == b"right"


def test_without_a_network_the_error_says_what_to_get(tmp_path):
    with pytest.raises(InputError, match=rf"MACS\.yaml.*zenodo\.org/record/5114771.*put it in {tmp_path}"):
        simdiv.load_dataset("macs", data_dir=tmp_path)
