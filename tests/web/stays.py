"""Made-up charts for the review page's tests."""

from textwrap import dedent

from ascharted.api.discharge import discharge

DOCTOR = "Dr Ines Halloran"
IMOGEN = "Patient: Imogen Tarrasch   MRN: 6620418   DOB: 1951-05-23   Sex: F\n"
CASPAR = "Patient: Caspar Nwosu   MRN: 9134552   DOB: 1963-11-19   Sex: M\n"
ADMISSION = """
Admission note
Date of admission: 2026-03-16
Allergies: Penicillin (rash)
Home medications:
1. Warfarin 3 mg once daily
2. Metformin 500 mg twice daily
3. Sertraline 50 mg once daily
"""
DISCHARGE = """
Discharge note
Date of discharge: 2026-03-20
Principal diagnosis: Community-acquired pneumonia
Discharge medications:
1. Warfarin 3 mg once daily
2. Metformin 500 mg twice daily
Pending results:
Blood culture is pending.
Follow-up:
See the family doctor in 2 weeks.
"""


def write(folder, banner=IMOGEN, **notes):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in notes.items():
        (folder / f"{name}.txt").write_text(banner + dedent(text).strip("\n"))
    return folder


def drafted(root, banner=IMOGEN, **more):
    """The run of a plain stay, with any further notes."""
    chart = write(
        root.parent / f"chart-{banner.split()[1]}", banner, **{"admission": ADMISSION, "discharge": DISCHARGE} | more
    )
    return discharge(chart, root)[0].folder


def scan(path, text):
    """A picture of the text, with no text layer."""
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("L", (1300, 120 + 46 * text.count("\n")), 250)
    ImageDraw.Draw(image).multiline_text((50, 40), text, 20, ImageFont.load_default(28), spacing=18)
    image.save(path)
    return path
