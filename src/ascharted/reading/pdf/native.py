"""PDFium's busiest functions, declared with plain addresses, which halves the cost of a call."""

import ctypes
from collections.abc import Callable
from ctypes import c_int, c_void_p
from typing import Any

import pypdfium2.raw as raw


def _plain(function: Any, result: Any, *arguments: Any) -> Callable[..., int]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address(function))


def address(handle: Any) -> int:
    return ctypes.cast(handle, c_void_p).value or 0


character_box = _plain(raw.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
character_object = _plain(raw.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
object_font = _plain(raw.FPDFTextObj_GetFont, c_void_p, c_void_p)
object_type = _plain(raw.FPDFPageObj_GetType, c_int, c_void_p)
page_object = _plain(raw.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
form_object = _plain(raw.FPDFFormObj_GetObject, c_void_p, c_void_p, ctypes.c_ulong)


def wide_text(function: Callable[..., int], *arguments: object) -> str:
    """The result of one of the functions that fill a buffer with UTF-16."""
    size = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    function(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
