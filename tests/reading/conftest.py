import pytest
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate

from ascharted.reading import read_file


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read the file."""

    def call(content, name="note.txt", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, name, **options)

    return call


@pytest.fixture
def typeset(tmp_path):
    """The path of a PDF made of flowables."""

    def call(*story, **options):
        path = tmp_path / "typeset.pdf"
        SimpleDocTemplate(str(path), **options).build(list(story))
        return path

    return call


@pytest.fixture
def drawn(tmp_path):
    """The path of a PDF that a function draws on a letter-sized canvas."""

    def call(draw, **options):
        path = tmp_path / "drawn.pdf"
        canvas = Canvas(str(path), pagesize=(612, 792), **options)
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
        canvas.save()
        return path

    return call
