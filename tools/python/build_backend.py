"""Builds the wheel, which holds the package, the library, the command and the OpenCL layer.

This is a backend of PEP 517 that needs nothing from an index: the wheel is what
`make` builds, in a zip file. `python3 build_backend.py DIRECTORY` writes one.
"""

import base64
import hashlib
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

_PYTHON = Path(__file__).resolve().parent
_ROOT = _PYTHON.parent.parent
_EXTRAS = {"opencl": "pyopencl", "triton": "triton>=3.6"}


def _version() -> str:
    return (_ROOT / "tools/internal/version/VERSION").read_text().strip()


def _metadata() -> str:
    lines = [
        "Metadata-Version: 2.1",
        "Name: tunedb",
        f"Version: {_version()}",
        "Summary: An embedded tuning database for GPU programs",
        "Requires-Python: >=3.10",
    ]
    for extra, requirement in _EXTRAS.items():
        lines += [f"Provides-Extra: {extra}", f'Requires-Dist: {requirement}; extra == "{extra}"']
    return "\n".join(lines) + "\n"


def _native_files(data: str, folder: Path) -> dict[str, Path]:
    """Builds the native files, and returns them by their places in the wheel."""
    if missing := [tool for tool in ("go", "make", "cc") if not shutil.which(tool)]:
        sys.exit(f"building tunedb needs {' and '.join(missing)} on PATH")
    make = ["make", "-C", str(_ROOT), f"BIN={folder}"]
    subprocess.run([*make, "tunedb", "library"], check=True)
    files = {
        f"{data}/scripts/tunedb": folder / "tunedb",
        "tunedb/libtunedb.so.1": folder / "libtunedb.so.1",
    }
    if subprocess.run([*make, "layer"]).returncode == 0:
        files[f"{data}/data/lib/tunedb/libtunedb-layer.so"] = folder / "libtunedb-layer.so"
    else:  # a machine for CUDA may well lack OpenCL's headers
        print("the wheel has no layer for `tunedb run` and `tunedb profile`", file=sys.stderr)
    return files


def build_wheel(wheel_directory: str, *_: object, **__: object) -> str:
    release = f"tunedb-{_version()}"
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    with tempfile.TemporaryDirectory() as folder:
        files = _native_files(f"{release}.data", Path(folder))
        files |= {f"tunedb/{p.name}": p for p in _PYTHON.glob("tunedb/*.py")}
        contents = {name: path.read_bytes() for name, path in sorted(files.items())}
    info = f"{release}.dist-info"
    contents["tunedb/py.typed"] = b""
    contents[f"{info}/METADATA"] = _metadata().encode()
    description = f"Wheel-Version: 1.0\nGenerator: tunedb\nRoot-Is-Purelib: false\nTag: {tag}\n"
    contents[f"{info}/WHEEL"] = description.encode()
    record = ""
    for name, content in contents.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(content)}\n"
    contents[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel = Path(wheel_directory, f"{release}-{tag}.whl")
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if "/scripts/" in name else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel.name


def build_sdist(sdist_directory: str, *_: object, **__: object) -> str:
    release = f"tunedb-{_version()}"
    archive = Path(sdist_directory, f"{release}.tar.gz").resolve()
    metadata = f"--add-virtual-file={release}/PKG-INFO:{_metadata()}"
    command = ["git", "archive", f"--prefix={release}/", metadata, "-o", str(archive), "HEAD"]
    subprocess.run(command, cwd=_ROOT, check=True)
    return archive.name


if __name__ == "__main__":
    print("wrote", Path(sys.argv[1], build_wheel(sys.argv[1])))
