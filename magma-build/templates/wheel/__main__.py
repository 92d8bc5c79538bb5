"""Prints the path of libmagma.so."""

from . import library_path

print(library_path())
