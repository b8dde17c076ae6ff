"""What several tests use: generated data, strategies, servers and processes. All text here is model-written."""

import os
import random
import socket
import subprocess
import sys
import threading
import time
import urllib.request
import zipfile
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml
from hypothesis import strategies as st

ROOT = Path(__file__).parent.parent
WORDS = ["a", "dog", "barks", "bird", "sings", "the", "rain", "falls", "and", "loudly"]
TAGS = ["birds_singing", "adults_talking", "footsteps", "music", "traffic_noise"]
CLIPS = [
    ["a dog barks in the yard", "a dog is barking loudly", "dogs bark in the yard at night"],
    ["rain falls on a tin roof", "heavy rain falls on a tin roof"],
    ["a bell rings three times", "a church bell is ringing", "bells chime", "someone rings a bell"],
]

sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join)
clip_lists = st.lists(st.lists(sentences, min_size=2, max_size=5), min_size=2, max_size=6)


def same(result, expected, tolerance=1e-9):
    """Whether two flat results agree; NaN equals NaN."""
    return dict(result) == pytest.approx(dict(expected), abs=tolerance, nan_ok=True)


def write_macs(folder, clips):
    rng = random.Random(0)
    files = [
        {
            "filename": f"{rng.choice(['airport', 'park', 'public_square'])}-lyon-{number}-0-a.wav",
            "annotations": [
                {
                    "annotator_id": annotator,
                    "sentence": " ".join(rng.choices(WORDS, k=rng.randint(5, 14))),
                    "tags": rng.sample(TAGS, rng.randint(0, 3)) or rng.choice([None, []]),
                }
                for annotator in rng.sample(range(133), rng.choice([2, 3, 4, 5, 5, 5, 5, 5]))
            ],
        }
        for number in range(clips)
    ]
    (folder / "MACS.yaml").write_text(yaml.dump({"files": files}, Dumper=yaml.CSafeDumper))
    (folder / "MACS_competence.csv").write_text(
        "annotator_id\tcompetence\n" + "".join(f"{n}\t{n / 200}\n" for n in range(133))
    )
    return files


def sts_files(items=4):
    files = {"dataset/STS.2017.gs.track5.first-second.txt": "".join(f"{item}.5\n" for item in range(items))}
    for language in ("EN", "CS", "DE", "FR"):
        for side in ("first", "second"):
            lines = (f"{language} {side} {'word ' * item}{item}\n" for item in range(items))
            files[f"dataset/STS.2017.input.track5.{language}.{side}.txt"] = "".join(lines)
    return files


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)


def write_originals(folder):
    write_macs(folder, 30)
    write_zip(folder / "dataset.zip", sts_files())
    for split in ("development", "validation", "evaluation"):
        rows = "".join(
            f"{name}.wav,{clip[0]},{clip[1]}\n" for name, clip in zip([" lead", "b", split], CLIPS, strict=True)
        )
        (folder / f"clotho_captions_{split}.csv").write_text("file_name,caption_1,caption_2\n" + rows)
    for split in ("train", "val", "test"):
        rows = "".join(f"{n},-{split},30,{caption}\n" for n, caption in enumerate(CLIPS[0]))
        (folder / f"{split}.csv").write_text("audiocap_id,youtube_id,start_time,caption\n" + rows)
    labels = "".join(f'-{split}, 30.000, 40.000, "/m/0bt9lr,/m/05zppz"\n' for split in ("train", "val", "test"))
    (folder / "unbalanced_train_segments.csv").write_text(
        "# YTID, start_seconds, end_seconds, positive_labels\n" + labels
    )
    return folder


def python(*arguments, env=None, cwd=None, check=True, executable=sys.executable):
    command = [str(executable), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd, timeout=300)
    assert not check or done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def two_ranks(*arguments, **options):
    loopback = ["--master-addr", "127.0.0.1", "--master-port", free_port()]
    return python("-m", "torch.distributed.run", "--nproc-per-node", 2, *loopback, *arguments, **options)


@contextmanager
def serving(handler):
    """The address of a server on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def gradio_server(*command, env=None, cwd=None):
    """The address of a demo that the command serves."""
    from simdiv.demos.app import require_recent_gradio

    try:
        require_recent_gradio()
    except ValueError as error:
        pytest.skip(str(error))
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port)} | (env or {})
    with subprocess.Popen(list(map(str, command)), env=environment, cwd=cwd) as process:
        try:
            for _ in range(600):
                assert process.poll() is None, "the server stopped"
                try:
                    urllib.request.urlopen(f"{address}/config", timeout=5).close()
                    break
                except OSError:
                    time.sleep(0.2)
            yield address
        finally:
            process.kill()
