"""Uploads to the Hub. Only the files that simdiv wrote go, whatever else is in their folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from simdiv import __version__
from simdiv.core.errors import InputError
from simdiv.datasets import prepared

_PAID_PLAN = "Gradio Spaces need a paid plan. Static ones are free: add --static."


def push_space(folder: Path, files: Sequence[Path], owner: str, *, static: bool = False) -> str:
    """The Space's copy of the package loses the files that the package no longer has."""
    repository = f"{owner}/{folder.name}"
    with _hub(repository, "" if static else _PAID_PLAN) as api:
        sdk = "static" if static else "gradio"
        address = api.create_repo(repository, repo_type="space", space_sdk=sdk, exist_ok=True)
        current = {file.relative_to(folder).as_posix() for file in files}
        stored = (file.rfilename for file in api.space_info(repository).siblings or ())
        obsolete = [name for name in stored if name.startswith("simdiv/") and name not in current]
        _commit(api, repository, "space", folder, files, obsolete)
    return str(address)


def push_dataset(folder: Path, repository: str, *, public: bool) -> str:
    stated = prepared.manifest(folder)
    if stated is None:
        raise InputError(f"{folder} holds no prepared dataset. Run the dataset's prepare.py first.")
    with _hub(repository) as api:
        address = api.create_repo(repository, repo_type="dataset", private=not public, exist_ok=True)
        # `private` has no effect on a repository that was already there.
        if not public and not api.dataset_info(address.repo_id).private:
            raise InputError(f"{repository} exists and is public. Make it private, or pass --public.")
        _commit(api, address.repo_id, "dataset", folder, [folder / "README.md", *prepared.data_files(folder, stated)])
    return str(address)


def _commit(
    api: Any, repository: str, kind: str, folder: Path, files: Sequence[Path], obsolete: Sequence[str] = ()
) -> None:
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete

    additions = [CommitOperationAdd(file.relative_to(folder).as_posix(), file) for file in files]
    changes = [*map(CommitOperationDelete, obsolete), *additions]
    api.create_commit(repository, changes, repo_type=kind, commit_message=f"Upload from simdiv {__version__}")


@contextmanager
def _hub(repository: str, why_pay: str = "") -> Iterator[Any]:
    from huggingface_hub import HfApi

    try:
        yield HfApi()
    except InputError:
        raise
    except Exception as error:  # the client's HTTP library differs between its versions
        cause = " ".join(str(error).split())[:300]
        advice = "Are you online and logged in (hf auth login)?"
        if getattr(getattr(error, "response", None), "status_code", None) == HTTPStatus.PAYMENT_REQUIRED:
            advice = why_pay or "The Hub asks for payment."
        raise InputError(f"Cannot upload {repository}. {advice} {cause}") from error
