"""Eight of the worst legal requests at once, in each runtime, against its manifest's memory limit.

Each server starts as a pod does, with the traffic log on. Its memory is the sum of its processes'
peaks, which is at least the peak of their sum. Needs Linux.
"""

import functools
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import psutil
import yaml

from benchmarks.harness import Bench, arguments, bench_from, met
from textcnn.base import limits
from textcnn.http.sockets import free_ports

_AT_ONCE = 8
_READY = {"kserve": "/v2/models/textcnn/ready", "torchserve": "/predictions/textcnn/1.0/ready"}
_MANIFESTS = Path(__file__).parents[1] / "serving/manifests/runtimes"


def _filling(unit: str, characters: int) -> list[str]:
    """As many texts of that length as the largest body holds, and a shorter one to fill it."""
    room = (limits.REQUEST_BYTES - 10_000) // len(unit.encode()) * len(unit)
    whole = unit * (room // len(unit))
    texts = [whole[start : start + characters] for start in range(0, room, characters)]
    return texts[: limits.REQUEST_TEXTS]


def _requests() -> dict[str, tuple[str, bytes]]:
    """ﷺ folds to the most characters, 18, and ㌖ to the most tokens, 6."""
    longest = limits.TEXT_CHARACTERS
    documents = {
        "long, one token a byte": ("predict", _filling("a,", longest)),
        "long, Chinese": ("predict", _filling("快递", longest)),
        "long, ﷺ": ("predict", _filling("ﷺ", longest)),
        "long, ㌖": ("predict", _filling("㌖", longest)),
        "long, accents": ("predict", _filling("\u0302\u0323", longest)),
        "many, one token a byte": ("predict", _filling("a,", 1_996)),
        "many, ﷺ": ("predict", _filling("ﷺ", 666)),
        "explained, ㌖": ("explain", ["㌖" * limits.EXPLAINED_CHARACTERS]),
    }
    bodies = {
        name: (verb, json.dumps({"instances": texts}, ensure_ascii=False).encode())
        for name, (verb, texts) in documents.items()
    }
    padding = b",".join([b"{}"] * (limits.REQUEST_BYTES // 3 - 20))
    return bodies | {"unused JSON": ("predict", b'{"instances": ["a"], "x": [%s]}' % padding)}


def _peak_mb(server: psutil.Process) -> float:
    family = server, *server.children(recursive=True)
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in family)
    return sum(int(re.search(r"VmHWM:\s+(\d+)", entry)[1]) for entry in statuses) * 1024 / 1e6


def _longest_wait(url: str, runtime: str, verb: str, body: bytes, count: int) -> float:
    """Send `count` such requests at once, and give the readiness probe's longest wait meanwhile."""
    route = f"{url}/v1/models/textcnn:{verb}"
    headers = {"content-type": "application/json"}
    longest = 0.0
    with ThreadPoolExecutor(count) as pool, httpx.Client(timeout=120) as client:
        sent = [
            pool.submit(client.post, route, content=body, headers=headers) for _ in range(count)
        ]
        while not all(future.done() for future in sent):
            start = time.perf_counter()
            client.get(url + _READY[runtime]).raise_for_status()
            longest = max(longest, time.perf_counter() - start)
            time.sleep(0.02)
    for future in sent:
        future.result().raise_for_status()
    return longest


def measure(bench: Bench, runtime: str) -> dict[str, Any]:
    bench.default_model("banking77")
    line = ["-m", "textcnn_cli", "serve", bench.model_path("default", "banking77", 0), "--json"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, *line, "--runtime", runtime, "--log", f"{folder}/log",
             "--port", str(free_ports(1)[0])],
            stdout=subprocess.PIPE,
        ) as process,
    ):  # fmt: skip
        try:
            url = json.loads(process.stdout.readline())["url"]
            server = psutil.Process(process.pid)
            idle = _peak_mb(server)
            alone, together = (
                max(_longest_wait(url, runtime, *entry, count) for entry in _requests().values())
                for count in (1, _AT_ONCE)
            )
            return {"idle": idle, "peak": _peak_mb(server), "alone": alone, "together": together}
        finally:
            process.terminate()


def _limit_mb(runtime: str) -> float:
    (container,) = yaml.safe_load((_MANIFESTS / f"{runtime}.yaml").read_bytes())["spec"][
        "containers"
    ]
    return int(container["resources"]["limits"]["memory"].removesuffix("Gi")) * 2**30 / 1e6


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    rows = []
    for runtime in _READY:
        entry = bench.once(f"worst-requests/{runtime}", functools.partial(measure, bench, runtime))
        sizes = (f"{size:,.0f}" for size in (entry["idle"], entry["peak"], _limit_mb(runtime)))
        waits = (f"{entry[key]:.1f}" for key in ("alone", "together"))
        rows.append([runtime, *sizes, met(entry["peak"] < _limit_mb(runtime)), *waits])
    header = ["runtime", "idle, MB", "peak, MB", "limit, MB", ""]
    bench.report("worst-requests", [*header, "probe's wait beside one, s", "beside eight, s"], rows)


if __name__ == "__main__":
    main()
