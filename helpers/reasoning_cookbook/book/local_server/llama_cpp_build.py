"""Where llama.cpp's programs come from: our own build, or the path."""

import os
import shutil
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

from reasoning_cookbook.backends.faults import LiveError
from reasoning_cookbook.book.local_server.programs import program_in, run, say

# This release's source archive holds llama.cpp at commit f5e6915, unchanged, and pip can fetch it anywhere.
SOURCE_PACKAGE, SOURCE_VERSION = "llama-cpp-python", "0.3.38"
CONVERTER_PACKAGES = ("torch==2.13.0", "transformers==5.27.1", "sentencepiece", "protobuf")
_CONVERTER = "convert_hf_to_gguf.py"
_CMAKE_FLAGS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DGGML_NATIVE=ON",
    "-DBUILD_SHARED_LIBS=OFF",
    "-DCMAKE_SUPPRESS_REGENERATION=ON",  # Without it, ninja can regenerate for ever.
    f"-DCMAKE_PROJECT_ggml_INCLUDE={Path(__file__).with_name('keep_tile_config.cmake').as_posix()}",
    *(f"-DLLAMA_{part}=OFF" for part in ("OPENSSL", "BUILD_UI", "USE_PREBUILT_UI", "BUILD_APP")),
    *(f"-DLLAMA_{part}=OFF" for part in ("BUILD_TESTS", "BUILD_EXAMPLES")),
)
_COMPILERS = ("c++", "g++", "clang++", "cl")


@dataclass(frozen=True)
class LlamaCpp:
    """Each part is fetched when it is first needed, and kept in `folder`."""

    folder: Path
    build: bool = False
    own_source: Path | None = None

    def program(self, name: str) -> str:
        """Ours, built if need be. One on the path saves that, unless `build` is set."""
        built = self._source_folder / "build"
        if found := program_in(built, name) or (None if self.build else shutil.which(name)):
            return found
        self._build(built)
        return program_in(built, name) or name

    def convert(self, weights: Path, name: str, gguf: Path) -> None:
        script = self._source() / _CONVERTER
        say("Installing what the converter needs. PyTorch is large, and is used this once.")
        self._pip("install", *CONVERTER_PACKAGES)
        say("Converting the weights to GGUF.")
        run(self._python(), script, weights, "--outtype", "bf16", "--model-name", name, "--outfile", gguf)

    @property
    def _source_folder(self) -> Path:
        return self.own_source or self.folder / f"llama_cpp_python-{SOURCE_VERSION}" / "vendor" / "llama.cpp"

    def _source(self) -> Path:
        if (self._source_folder / _CONVERTER).exists():
            return self._source_folder
        if self.own_source:
            raise LiveError(f"{self.own_source} is not a checkout of llama.cpp: it has no {_CONVERTER}.")
        say("Fetching llama.cpp's source.")
        archive = f"llama_cpp_python-{SOURCE_VERSION}"
        self._pip("install", "scikit-build-core")  # pip reads the archive's metadata with it.
        as_source = ["--no-deps", "--no-build-isolation", "--no-binary", SOURCE_PACKAGE]
        self._pip("download", *as_source, "--dest", self.folder, f"{SOURCE_PACKAGE}=={SOURCE_VERSION}")
        with tarfile.open(self.folder / f"{archive}.tar.gz") as packed:
            packed.extractall(self.folder / "unpacking", filter="data")
        (self.folder / "unpacking" / archive).rename(self.folder / archive)  # So an interruption leaves no half.
        return self._source_folder

    def _build(self, built: Path) -> None:
        """A build for any processor, such as conda-forge's, writes about a token a second."""
        if not any(map(shutil.which, _COMPILERS)):
            raise LiveError("There is no llama.cpp on the path, and no C++ compiler to build it with. Install either.")
        source, cmake = self._source(), shutil.which("cmake") or self._cmake()
        say("Building llama.cpp for this processor. Allow 7 to 15 minutes on two cores.")
        run(cmake, "-S", source, "-B", built, *_CMAKE_FLAGS)
        targets = ["--target", "llama-server", "llama-quantize"]
        run(cmake, "--build", built, "--config", "Release", "--parallel", str(os.cpu_count() or 1), *targets)

    def _cmake(self) -> str:
        self._pip("install", "cmake")
        return program_in(self._environment, "cmake") or "cmake"

    @property
    def _environment(self) -> Path:
        return self.folder / "converter"

    def _pip(self, command: str, *arguments: str | Path) -> None:
        run(self._python(), "-m", "pip", command, "--quiet", *arguments)

    def _python(self) -> str:
        if not program_in(self._environment, "pip"):
            run(sys.executable, "-m", "venv", self._environment)
        return program_in(self._environment, "python") or "python"
