"""What `--pretrained auto` fetches, once, into the user's cache."""

import hashlib
import http.client
import os
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from textcnn.base.files import cache_folder
from textcnn.base.progress import Download, Note, OnProgress
from textcnn.errors import SettingsError, require_extra
from textcnn.training.hub import MINILM, REVISIONS

_SPACY_PACKAGE = "spacy-model-zh_core_web_md-3.8.0-pyhd8ed1ab_0.conda"
_SPACY_SHA256 = "1e1cc99fc58253da68d28392f4ace6ab09cc94db648eef3f6905b17e29ac8017"
_MINILM_FILES = {
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    "config.json": "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
}


class _Source(NamedTuple):
    folder: str
    credit: str
    fetch: Callable[[Path, OnProgress], Path]  # into a scratch folder; gives the part to keep


def vectors_for(language: str, on_progress: OnProgress) -> Path:
    source = _SOURCES[language]
    cache = cache_folder()
    on_progress(Note(f"Word vectors: {source.credit}."))
    if (target := cache / source.folder).is_dir():
        return target
    require_extra("pretrained")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            source.fetch(Path(scratch), on_progress).rename(target)
    except (OSError, http.client.HTTPException) as error:
        if not target.is_dir():  # Otherwise another run has just put it there.
            # The error's text is left out, since a mirror's address can hold a password.
            raise SettingsError(
                f"Cannot fetch {source.folder} into {cache} ({type(error).__name__}). "
                "Name a mirror in CONDA_CHANNEL_ALIAS for Chinese or HF_ENDPOINT for English, "
                "give --pretrained a "
                "folder that you fetched yourself, or train without it."
            ) from None
    return target


def download(url: str, sha256: str, path: Path, on_progress: OnProgress) -> None:
    digest = hashlib.sha256()
    done = 0
    with urllib.request.urlopen(url, timeout=60) as response, path.open("wb") as file:
        size = int(response.headers.get("content-length") or 0)
        while done < 500_000_000 and (block := response.read(1 << 20)):
            digest.update(block)
            done += file.write(block)
            on_progress(Download(path.name, done, max(size, done)))
    if digest.hexdigest() != sha256:
        raise SettingsError(
            f"The downloaded {path.name} has the wrong hash. Try again, or use another mirror."
        )


def _fetch_chinese(scratch: Path, on_progress: OnProgress) -> Path:
    import rattler
    from rattler.package_streaming import extract

    mirror = os.environ.get("CONDA_CHANNEL_ALIAS")
    channel = rattler.Channel(
        "conda-forge", rattler.ChannelConfig(mirror.rstrip("/") + "/") if mirror else None
    )
    download(
        f"{channel.base_url}noarch/{_SPACY_PACKAGE}",
        _SPACY_SHA256,
        scratch / _SPACY_PACKAGE,
        on_progress,
    )
    extract(scratch / _SPACY_PACKAGE, scratch / "package")
    return next(scratch.glob("package/site-packages/*/*/vocab"))


def _fetch_english(scratch: Path, on_progress: OnProgress) -> Path:
    from huggingface_hub import hf_hub_url

    (folder := scratch / "model").mkdir()
    for name, sha256 in _MINILM_FILES.items():
        url = hf_hub_url(MINILM, name, revision=REVISIONS[MINILM])
        download(url, sha256, folder / name, on_progress)
    return folder


_SOURCES = {
    "zh": _Source(
        "zh_core_web_md-3.8.0", "spaCy's zh_core_web_md, by Explosion (CC0)", _fetch_chinese
    ),
    "en": _Source("all-MiniLM-L6-v2", f"the embeddings of {MINILM} (Apache-2.0)", _fetch_english),
}
