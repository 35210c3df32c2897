"""The error for code that cannot be traced."""

import os
import traceback

import numpy as np

_LIBRARIES = (os.path.dirname(__file__) + os.sep, os.path.dirname(np.__file__) + os.sep)


class TraceError(TypeError):
    """A traced function did something that Scanfold cannot compile.

    The message ends with the innermost line outside Scanfold and NumPy.
    """

    __module__ = "scanfold"


def locate(message: str) -> str:
    """Adds the user's file, line number and line to a message."""
    for frame in reversed(traceback.extract_stack()):
        if not frame.filename.startswith(_LIBRARIES):
            return f"{message}\n  at {frame.filename}:{frame.lineno}: {frame.line}"
    return message


def unsupported(operation: str, advice: str = "") -> TraceError:
    return TraceError(locate(f"{operation} cannot be traced" + (advice and f": {advice}")))
