"""Where this wheel's MAGMA is: ``ctypes.CDLL(magma_lib.library_path())`` loads it."""

from pathlib import Path

__all__ = ["include_dir", "library_path", "prefix"]


def prefix() -> str:
    """The folder that holds include/, lib/ and info/."""
    return str(Path(__file__).resolve().parent)


def library_path() -> str:
    """The path of libmagma.so."""
    return str(Path(prefix(), "lib", "libmagma.so"))


def include_dir() -> str:
    """The folder of magma_v2.h."""
    return str(Path(prefix(), "include"))
