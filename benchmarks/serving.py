"""Each runtime on loopback: its speed beside the same server with no model, and a long mixed load.

Needs wrk, and Java for TorchServe.
"""

import asyncio
import contextlib
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import aiohttp
import psutil

from benchmarks.harness import Bench, arguments, bench_from, met
from textcnn.http.sockets import free_ports

_REQUESTS = 20_000
_CLIENTS = 32
_SECONDS = 3
_BAD = (b'{"instances": [', b'{"instances": [1]}', b'{"instances": ["\\ud800"]}', b"[" * 500)
# Python runs these in the server and in its workers.
_NO_MODEL = """
import numpy
from textcnn.inference.engine import Answers, Engine
from textcnn.inference.answers import RULE_NUMBER, SURE_PARENT
def first_class(engine, texts):
    rows = numpy.zeros((len(texts), engine.names.row_width))
    rows[:, RULE_NUMBER] = rows[:, SURE_PARENT] = -1
    return Answers(engine.names, rows)
Engine.predict = first_class
"""
_NO_CORE = """
import textcnn_serving.core as core
core.Core.answer = lambda _, calls: [core.Reply(200, b'{"predictions": [0]}')] * len(calls)
"""
_WRK = """
local bodies, at = {}, 0
for line in io.lines("%s") do
  bodies[#bodies + 1] = line
end
request = function()
  at = at %% #bodies + 1
  return wrk.format("POST", nil, {["Content-Type"] = "application/json"}, bodies[at])
end
"""


@contextlib.contextmanager
def started_server(
    model: Path, runtime: str, patch: str = "", options: Sequence[object] = ()
) -> Iterator[tuple[str, psutil.Process]]:
    line = ["-m", "textcnn_cli", "serve", model, "--runtime", runtime, "--json", *map(str, options)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sitecustomize.py").write_text(patch)
        with subprocess.Popen(
            [sys.executable, *line, "--port", str(free_ports(1)[0])],
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join([folder, *sys.path])},
        ) as process:
            try:
                url = json.loads(process.stdout.readline())["url"]
                yield f"{url}/v1/models/textcnn:predict", psutil.Process(process.pid)
            finally:
                process.terminate()


def _megabytes(process: psutil.Process) -> float:
    return (
        sum(entry.memory_info().rss for entry in (process, *process.children(recursive=True))) / 1e6
    )


def _load(url: str, script: Path) -> dict[str, float]:
    line = ["wrk", "-t1", "-c8", f"-d{_SECONDS}s", "--latency", "-s", script, url]
    said = subprocess.check_output(line, text=True)
    assert "Non-2xx" not in said, said

    def milliseconds(share: int) -> float:
        value, unit = re.search(rf"\n\s+{share}%\s+([\d.]+)(us|ms|s)", said).groups()
        return float(value) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit]

    rate = float(re.search(r"Requests/sec:\s+([\d.]+)", said)[1])
    return {"rate": rate, "p50": milliseconds(50), "p99": milliseconds(99)}


async def _mixed_load(url: str, texts: list[str], expected: list[Any]) -> int:
    """How many answers were wrong. Every tenth request is bad, and must get a 400."""
    numbers = iter(range(_REQUESTS))

    async def client(session: aiohttp.ClientSession) -> int:
        wrong = 0
        for number in numbers:
            at = number % len(texts)
            bad = number % 10 == 0
            body = _BAD[number // 10 % len(_BAD)] if bad else json.dumps({"instances": [texts[at]]})
            async with session.post(
                url, data=body, headers={"content-type": "application/json"}
            ) as reply:
                answer = await reply.json()
            wrong += reply.status != 400 if bad else answer.get("predictions") != [expected[at]]
        return wrong

    async with aiohttp.ClientSession() as session:
        return sum(await asyncio.gather(*(client(session) for _ in range(_CLIENTS))))


def measure(bench: Bench, runtime: str) -> dict[str, Any]:
    classifier = bench.default_model("thucnews")
    texts = bench.rows("thucnews", "test").texts
    model = bench.model_path("default", "thucnews", 0)
    with (
        tempfile.TemporaryDirectory() as folder,
        started_server(model, runtime) as (url, process),
        started_server(model, runtime, _NO_MODEL) as (no_model, _),
        started_server(model, runtime, _NO_CORE) as (no_core, _),
    ):
        (bodies := Path(folder, "bodies")).write_text(
            "\n".join(json.dumps({"instances": [t]}) for t in texts)
        )
        (script := Path(folder, "load.lua")).write_text(_WRK % bodies)
        rounds = [[_load(entry, script) for entry in (url, no_model, no_core)] for _ in range(4)]
        ours, idle, bare = (
            max(entry, key=lambda run: run["rate"]) for entry in zip(*rounds, strict=True)
        )
        before = _megabytes(process)
        expected = [answer.as_dict() for answer in classifier.predict(texts)]
        wrong = asyncio.run(_mixed_load(url, texts, expected))
        return ours | {
            "no_op": idle["rate"],
            "no_core": bare["rate"],
            "wrong": wrong,
            "before": before,
            "after": _megabytes(process),
        }


def main() -> None:
    bench = bench_from(arguments(__doc__).parse_args())
    rows = []
    for runtime in ("kserve", "torchserve"):
        entry = bench.once(f"serving/{runtime}", functools.partial(measure, bench, runtime))
        share = entry["rate"] / entry["no_op"]
        rows.append(
            [
                runtime,
                f"{entry['rate']:,.0f}",
                f"{share:.0%}, {met(share >= 0.8)}",
                f"{entry['rate'] / entry['no_core']:.0%}",
                f"{entry['p50']:.1f}",
                f"{entry['p99']:.1f}",
                entry["wrong"],
                f"{entry['before']:.0f}, {entry['after']:.0f}",
            ]
        )
    header = [
        "runtime",
        "requests a second",
        "of a no-op model (target 80%)",
        "of a fixed reply",
        "p50, ms",
        "p99, ms",
    ]
    bench.report("serving", [*header, "wrong of 20,000", "MB before, after"], rows)


if __name__ == "__main__":
    main()
