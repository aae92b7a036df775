"""Compile the core: `python core/build.py python|js|java`. It needs only the standard library.

`CC` chooses the compiler. Without one on the machine, the `ziglang` package's is used.
"""

import hashlib
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

CORE = Path(__file__).resolve().parent
BUILT = CORE.parent / "model/textcnn/base/built"
ZIG = (sys.executable, "-m", "ziglang", "cc")
SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
# Without contraction, every processor rounds alike.
_FLAGS = ("-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden")
_WARNINGS = ("-Wall", "-Wextra", "-Wshadow", "-Wstrict-prototypes", "-Werror")
# Zig would use all that this machine's processor has, and the result might not run on another.
_PORTABLE_ZIG = (*ZIG, "-mcpu=baseline")
_SHARED = ("-shared", "-fPIC", "-s")
_WASM = (
    "--target=wasm32-wasi", "-msimd128", "-mexec-model=reactor", "-s", "-rdynamic",
    "-Wl,--export=malloc,--export=free", "-Wl,-z,stack-size=262144",
)  # fmt: skip


def own_compiler() -> Sequence[str] | None:
    """MSVC does not count: it has no vector extensions."""
    if named := os.environ.get("CC"):
        return shlex.split(named)
    if sys.platform == "win32" or not (program := shutil.which("cc")):
        return None
    # A Mac without developer tools has a `cc` that only offers them, and Linux may lack headers.
    trial = [program, "-fsyntax-only", "-x", "c", "-"]
    tried = subprocess.run(trial, input=b"#include <stdlib.h>\n", capture_output=True, check=False)
    return None if tried.returncode else [program]


def compile_core(output: Path, *arguments: str | Path, compiler: Sequence[str] = ()) -> Path:
    """Compile all of `src`, and whatever `arguments` add, to one file."""
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        Path(scratch, "unicode_data.h").write_text(_unicode_data())
        made = Path(scratch, output.name)
        sources = sorted(CORE.glob("src/*.c"))
        command = [
            *(compiler or own_compiler() or _PORTABLE_ZIG),
            *_FLAGS,
            *_WARNINGS,
            f"-I{scratch}",
        ]
        subprocess.run([*command, *sources, *arguments, "-lm", "-o", made], check=True)
        made.replace(output)
    return output


def _unicode_data() -> str:
    """Each table ends with a row past the last code point."""
    table = json.loads((CORE / "unicode-14.0.json").read_bytes())
    runs = [
        f"{{{start},{kind.replace('surrogate', 'symbol').upper()}<<KIND_SHIFT"
        f"|{order}u<<CLASS_SHIFT}}"
        for start, kind, order in [*table["runs"], (0x110000, "symbol", 0)]
    ]
    folds: list[str] = []
    pool: list[int] = []
    for char, folded in sorted(table["folds"].items()):
        folds.append(f"{{{ord(char)},{len(pool)}}}")
        pool += map(ord, folded)
    folds.append(f"{{0x110000,{len(pool)}}}")
    arrays = {"runs[][2]": runs, "folds[][2]": folds, "fold_pool[]": list(map(str, pool))}
    return "".join(
        f"static const uint32_t {name} = {{\n" + ",\n".join(rows) + "};\n"
        for name, rows in arrays.items()
    )


def source_hash() -> str:
    """Of all that js/textcnn.wasm is made from. It is committed, so that no user needs Zig."""
    files = [*sorted(CORE.glob("src/*")), *CORE.glob("include/*"), *CORE.glob("third_party/*.h")]
    return hashlib.sha256("".join(x.read_text("utf-8") for x in files).encode()).hexdigest()


def build_python(*options: str) -> None:
    compile_core(
        BUILT / f"libtextcnn{SUFFIX}", *_SHARED, *options, *sorted(CORE.glob("python/*.c"))
    )
    for name in ("textcnn.js", "textcnn.wasm"):  # for the HTML export
        shutil.copyfile(CORE / "js" / name, BUILT / name)


def build_js() -> None:
    compile_core(CORE / "js/textcnn.wasm", *_WASM, compiler=ZIG).chmod(0o644)
    shutil.copy(CORE / "third_party/NOTICE", CORE / "js")
    (CORE / "js/source.sha256").write_text(source_hash() + "\n")


def build_java(jar: Path = CORE.parent / "build/textcnn.jar") -> Path:
    """The jar holds the library for this machine's system and processor."""
    javac = shutil.which("javac")
    if not javac:
        sys.exit("Building the jar needs a JDK of version 11 or newer, with javac on the PATH.")
    about = [javac, "-J-XshowSettings:properties", "-version"]
    printed = subprocess.run(about, capture_output=True, text=True, check=True).stderr
    home = Path(printed.partition("java.home = ")[2].splitlines()[0])
    includes = [f"-I{x.parent}" for x in home.glob("include/**/jni*.h")]
    processor = "arm" if platform.machine().lower() in ("arm64", "aarch64") else "x86"
    jar.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as classes:
        library = Path(classes, "textcnn", processor + SUFFIX)
        compile_core(library, *_SHARED, *includes, CORE / "java/jni.c")
        shutil.copy(CORE / "third_party/NOTICE", library.parent)
        options = ["--release", "11", "-encoding", "UTF-8", "-Xlint:all", "-Werror", "-d", classes]
        subprocess.run([javac, *options, *CORE.glob("java/textcnn/*.java")], check=True)
        subprocess.run([home / "bin/jar", "cf", jar, "-C", classes, "."], check=True)
    return jar


if __name__ == "__main__":
    builds: dict[str, Callable[[], object]] = {
        "python": build_python,
        "js": build_js,
        "java": build_java,
    }
    builds[sys.argv[1]]()
