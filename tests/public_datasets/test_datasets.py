import json
import shutil
import wave
from concurrent.futures import ThreadPoolExecutor

import datasets
import pyarrow.parquet
import pytest
from support import CLIPS, ROOT, python, sts_files, write_macs, write_zip

import simdiv
from simdiv import InputError, SimdivWarning
from simdiv.datasets import prepared
from simdiv.datasets.loading import cached, prepare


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
        "rows = datasets.load_dataset(sys.argv[1], 'en-cs', streaming=True)['test'];"
        "print(json.dumps(next(iter(rows))), flush=True);"
        "import os; os._exit(0)"  # after a stream, Arrow's threads can abort Python's own exit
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


@pytest.mark.parametrize("header", ["id\tcompetence", "ID,Competence", "annotator\tcompetence"])
def test_macs_competence_under_other_headers(tmp_path, header):
    write_macs(tmp_path, 3)
    separator = "," if "," in header else "\t"
    (tmp_path / "MACS_competence.csv").write_text(header + "".join(f"\n{n}{separator}{n / 200}" for n in range(133)))
    rows = simdiv.load_dataset("macs", "captions", tmp_path)["train"][:]
    assert rows["competence"] == [int(annotator) / 200 for annotator in rows["annotator_id"]]


def test_competences_of_other_annotators_are_refused(tmp_path):
    write_macs(tmp_path, 3)
    (tmp_path / "MACS_competence.csv").write_text("id\tcompetence\n900\t0.5\n901\t0.6\n")
    with pytest.raises(InputError, match="none of the annotators"):
        simdiv.load_dataset("macs", data_dir=tmp_path)


def write_audiocaps(folder, training_clips):
    folder.mkdir()
    for split, clips in {"train": training_clips, "val": 2, "test": 2}.items():
        rows = [f"{n},{split}{n},30,a kettle whistles" for n in range(clips)]
        rows[0] += "\rin a kitchen"
        (folder / f"{split}.csv").write_text("\n".join(["audiocap_id,youtube_id,start_time,caption", *rows, ""]))
    return folder


@pytest.mark.parametrize(("folder", "clips"), [("mine", 91_256), ("dataset2.0", 3)])
def test_audiocaps_v2_gets_its_own_card(tmp_path, folder, clips):
    files = write_audiocaps(tmp_path / folder, clips)
    with pytest.warns(SimdivWarning, match="AudioCaps v2"):
        train = simdiv.load_dataset("audiocaps", data_dir=files)["train"]
    assert (len(train), train[0]["captions"]) == (clips, ["a kettle whistles in a kitchen"])
    card = (cached("audiocaps", files) / "README.md").read_text()
    assert "# AudioCaps v2" in card
    assert "v1" not in card


def test_audiocaps_v2_is_never_mixed_with_v1(tmp_path):
    files = write_audiocaps(tmp_path / "dataset2.0", 3)
    with pytest.raises(InputError, match="does not describe audiocaps v2"):
        prepare("audiocaps", ROOT / "datasets_scripts/audiocaps", files)
    (files / "val.csv").unlink()
    with pytest.raises(InputError, match=r"v2 but lacks val\.csv"):
        simdiv.load_dataset("audiocaps", data_dir=files)


def test_the_card_follows_the_edition_when_preparing_in_place(originals, tmp_path):
    v2, output = write_audiocaps(tmp_path / "dataset2.0", 3), tmp_path / "output"
    prepare("audiocaps", output, originals)
    (output / "README.md").write_text(edited := (output / "README.md").read_text() + "My notes")
    prepare("audiocaps", output, originals)
    assert (output / "README.md").read_text() == edited
    prepare("audiocaps", output, v2)
    assert "# AudioCaps v2" in (output / "README.md").read_text()
    assert (output / "README.previous.md").read_text() == edited
    assert datasets.load_dataset(str(output)).num_rows == {"train": 3, "validation": 2, "test": 2}
