"""The two networks that ship in rapidocr's wheel: one finds lines of text, and the other reads them."""

import os
import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Grey = NDArray[Any]
Quad = NDArray[Any]
"""Four corners, clockwise from the top left."""

DETECTOR, RECOGNISER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
LINE_HEIGHT = 48
MAX_LINES = 3000
MAX_LINE_WIDTH = 4800
PAD = 1.6


class Letter(NamedTuple):
    text: str
    at: float  # its middle, as a fraction of the line's length
    confidence: float
    parted: float = 0.0  # the chance of a space before it


_loading = threading.Lock()


def session(name: str, threads: int) -> Any:
    with _loading:
        return _load(name, threads)


@cache
def _load(name: str, threads: int) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it keeps a plan for every width of line
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    package = find_spec("rapidocr")  # importing it would take longer than reading a page
    assert package and package.origin
    return onnxruntime.InferenceSession(
        Path(package.origin).parent / "models" / name, options, ["CPUExecutionProvider"]
    )


def _run(model: Any, image: Grey) -> NDArray[np.float32]:
    plane = image.astype(np.float32) / 127.5 - 1
    result: NDArray[np.float32] = model.run(None, {"x": np.stack([plane] * 3)[None]})[0][0]
    return result


def find_lines(image: Grey, scale: float, threads: int) -> list[Quad]:
    """Where text stands, looking at the image `scale` times its size."""
    height, width = image.shape
    size = max(32, round(width * scale / 32) * 32), max(32, round(height * scale / 32) * 32)
    chance = _run(session(DETECTOR, threads), cv2.resize(image, size, interpolation=cv2.INTER_AREA))[0]
    mask = cv2.dilate((chance > 0.3).astype(np.uint8), np.ones((2, 2), np.uint8))
    quads = []
    for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0][:MAX_LINES]:
        centre, (across, down), angle = cv2.minAreaRect(outline)
        x, y, w, h = cv2.boundingRect(outline)
        if min(across, down) < 2 or chance[y : y + h, x : x + w][mask[y : y + h, x : x + w] > 0].mean() < 0.45:
            continue
        grow = 2 * PAD * across * down / (2 * (across + down))  # the network marks a line's core
        corners = cv2.boxPoints((centre, (across + grow, down + grow), angle))
        quads.append(ordered(corners * (width / size[0], height / size[1])))
    return quads


def ordered(corners: Quad) -> Quad:
    by_x = corners[np.argsort(corners[:, 0])]
    left, right = (pair[np.argsort(pair[:, 1])] for pair in (by_x[:2], by_x[2:]))
    return np.array([left[0], right[0], right[1], left[1]], np.float32)


@cache
def _alphabet() -> tuple[list[str], NDArray[np.intp]]:
    """The characters of Western charts, and their places in the network's output. A smudge is never read as Chinese."""
    known = ["", *session(RECOGNISER, 1).get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    places = [
        place
        for place, letter in enumerate(known)
        if letter < "\u0180" or letter in "αβγδμΔ–—‘’“”•…←↑→↓−√≈≤≥□☐☑☒✓✔●○℃℉" or "\uff01" <= letter <= "\uff5e"
    ]
    plain = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {"℃": "°C", "℉": "°F"}
    return [plain.get(known[place], known[place]) for place in places], np.array(places)


@cache
def _likelihood() -> NDArray[np.float32]:
    """A speck above a letter is likelier than an accent."""
    return np.array(
        [0.05 if "À" <= letter < "\u0180" and letter.isalpha() else 1 for letter in _alphabet()[0]], np.float32
    )


def read_line(strip: Grey) -> list[Letter]:
    width = min(MAX_LINE_WIDTH, max(16, round(strip.shape[1] * LINE_HEIGHT / strip.shape[0])))
    image = cv2.resize(strip, (width, LINE_HEIGHT))
    padded = max(64, -(-width // 8) * 8 + 8)
    letters, places = _alphabet()
    chances = _run(session(RECOGNISER, 1), np.pad(image, ((0, 0), (0, padded - width)), constant_values=128))[:, places]
    best, step = (chances * _likelihood()).argmax(axis=1), padded / len(chances) / width
    found: list[Letter] = []
    previous = 0
    for index, choice in enumerate(best.tolist()):
        chance = float(chances[index, choice])
        if choice and index and choice == best[index - 1]:
            found[-1] = found[-1]._replace(confidence=max(chance, found[-1].confidence))
        elif choice:
            found.append(
                Letter(letters[choice], (index + 0.5) * step, chance, float(chances[previous : index + 1, -1].max()))
            )
            previous = index + 1
    return found
