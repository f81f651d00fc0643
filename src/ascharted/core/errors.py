"""Errors that a user can act on. Each carries its exit status, and its message gives the remedy."""

import importlib
from types import ModuleType


class AschartedError(Exception):
    """A check failed, or part of the work did."""

    exit_status = 1


class InputError(AschartedError):
    """Bad usage or bad input."""

    exit_status = 2


class OutOfScopeError(AschartedError):
    """A question that the product does not answer."""

    exit_status = 3


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs the '{extra}' extra. In a checkout of ascharted, run: pip install '.[{extra}]'"
        ) from error
