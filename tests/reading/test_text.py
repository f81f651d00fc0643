import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.reading import text
from ascharted.reading.job import Job

STORY = (
    "Mrs Okonedo came in after two falls at home and was found to have a sodium of 121. Indapamide was stopped and "
    "fluids were held to 1.2 L a day. She was seen by Dr Pell, who advised against restarting it. By Friday she was "
    "steady on her feet and the sodium had reached 132."
)


def laid_out(content, name="note.txt"):
    return next(text.pages(content.encode(), Job(name.encode(), name), lambda *state: None))


@pytest.mark.parametrize("width", range(56, 121, 4))
def test_hard_wrapped_prose_becomes_one_line(width):
    assert laid_out(f"COURSE\n{textwrap.fill(STORY, width)}\n\nPlan: home").text == f"COURSE\n{STORY}\n\nPlan: home"


@pytest.mark.parametrize("width", range(56, 121, 8))
@pytest.mark.parametrize("opening", ["1. ", "- ", "Course: "])
def test_hanging_indents_are_joined(width, opening):
    wrapped = textwrap.fill(opening + STORY, width, subsequent_indent=" " * len(opening))
    assert laid_out(f"{wrapped}\n{wrapped}").text == f"{opening}{STORY}\n{opening}{STORY}"


@pytest.mark.parametrize(
    "lines",
    [
        "Metformin 500 mg by mouth twice daily with meals for diabetes mellitus\nLisinopril 10 mg daily\n"
        "Senna at night",
        "metformin 500 mg by mouth twice daily with meals for diabetes mellitus\nlisinopril 10 mg daily",
        "Insulin glargine 20 units at night. Hold if not eating. Check glucose.\nAspirin 81 mg daily.",
        "Tab. Amlodipine 5 mg 1-0-0 after food for thirty days then review in OPD\nTab. Pan 40 1-0-0",
        "Home medicines as confirmed with the community pharmacy this morning:\naspirin 75 mg daily",
        "Her medicines were confirmed with the community pharmacy this morning\naspirin 75 mg daily\n"
        "ramipril 5 mg daily",
        "She denies chest pain, palpitations, cough, fever and any recent travel\nAllergies: penicillin",
        "keep the drain on free drainage and measure what comes out each shift\nchase the biopsy\nhome tomorrow",
        "1. Heart failure with reduced ejection fraction, now euvolaemic and well\n2. Gout",
        "Community acquired pneumonia of the right lower lobe, severity moderate\nAcute kidney injury\nDelirium",
        "Hypertension\nasthma\ngout",
        "He was comfortable overnight. His wife visited and was given an update.\nASSESSMENT AND PLAN",
        "Apixaban 5 mg twice daily, to be started once the wound has been seen in\nRamipril: stop",
        "Na 131   K 4.2   Urea 9.1\nHaemoglobin 104   Platelets 230",
    ],
)
def test_lines_that_ended_stay_apart(lines):
    assert laid_out(lines).text == lines


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        (
            """
            TEST         03/02    03/04    UNITS
            -----------  -------  -------  ------
            Sodium         128 L    134    mmol/L
            Lactate        2.9             mmol/L
            Troponin                 14    ng/L
            """,
            "TEST | 03/02 | 03/04 | UNITS\nSodium | 128 L | 134 | mmol/L\nLactate | 2.9 |  | mmol/L\n"
            "Troponin |  | 14 | ng/L",
        ),
        (
            """
            Drug                  Dose     Directions
            Isosorbide            30 mg    every morning, and leave a
              mononitrate MR               nitrate-free evening
            Bisoprolol            2.5 mg   daily
            Calcium carbonate and 1 tab    twice daily
            colecalciferol
            """,
            "Drug | Dose | Directions\n"
            "Isosorbide mononitrate MR | 30 mg | every morning, and leave a nitrate-free evening\n"
            "Bisoprolol | 2.5 mg | daily\nCalcium carbonate and colecalciferol | 1 tab | twice daily",
        ),
        (
            """
                         Mon   Tue   Wed
            Potassium    5.9   5.1   4.4
            Creatinine   210         150
            """,
            " | Mon | Tue | Wed\nPotassium | 5.9 | 5.1 | 4.4\nCreatinine | 210 |  | 150",
        ),
        (
            """
            DATE    TEST        RESULT
            04/11   Sodium      131
                    Potassium   3.1
            05/11   Sodium      135
            """,
            "DATE | TEST | RESULT\n04/11 | Sodium | 131\n | Potassium | 3.1\n05/11 | Sodium | 135",
        ),
        (
            """
            TEST          RESULT  FLAG  RANGE
            CHEMISTRY
            Sodium           139        135-145
            Potassium        6.3  HH    3.5-5.1
              Specimen slightly haemolysed, please repeat
            Creatinine      1.10        0.6-1.2
            """,
            "TEST | RESULT | FLAG | RANGE\nCHEMISTRY |  |  | \nSodium | 139 |  | 135-145\n"
            "Potassium | 6.3 | HH | 3.5-5.1\n"
            "Specimen slightly haemolysed, please repeat |  |  | \nCreatinine | 1.10 |  | 0.6-1.2",
        ),
        (
            """
            +-----------+---------------+
            | Drug      | Directions    |
            +-----------+---------------+
            | Warfarin  | 3 mg each     |
            |           | evening       |
            +-----------+---------------+
            | Senna     |               |
            +-----------+---------------+
            """,
            "Drug | Directions\nWarfarin | 3 mg each evening\nSenna | ",
        ),
        (
            """
            Name      : Ida Brandvold        Age : 71
            Ward      : 4 East               Sex : F
            """,
            "Name : Ida Brandvold | Age : 71\nWard : 4 East | Sex : F",
        ),
        (
            """
            Patient:     Ida Brandvold
            Allergies:   Penicillin (rash)
            Diagnosis:   Cellulitis of the left leg with an abscess over the
                         shin, drained
            """,
            "Patient: Ida Brandvold\nAllergies: Penicillin (rash)\n"
            "Diagnosis: Cellulitis of the left leg with an abscess over the shin, drained",
        ),
        (
            """
            Discharge meds:  Aspirin 81 mg daily
                             Ticagrelor 90 mg twice daily
                             Atorvastatin 80 mg at night
            Follow up:       Cardiology in 2 weeks
            """,
            "Discharge meds: Aspirin 81 mg daily\nTicagrelor 90 mg twice daily\nAtorvastatin 80 mg at night\n"
            "Follow up: Cardiology in 2 weeks",
        ),
        (
            """
                 Active Outpatient Medications                          Status
            =========================================================================
            1)   AMLODIPINE BESYLATE 10MG TAB TAKE ONE TABLET BY MOUTH  ACTIVE
                   EVERY DAY FOR BLOOD PRESSURE
            2)   GABAPENTIN 300MG CAP TAKE ONE CAPSULE BY MOUTH THREE   HOLD
                   TIMES A DAY
            """,
            "Active Outpatient Medications | Status\n"
            "1) AMLODIPINE BESYLATE 10MG TAB TAKE ONE TABLET BY MOUTH EVERY DAY FOR BLOOD PRESSURE | ACTIVE\n"
            "2) GABAPENTIN 300MG CAP TAKE ONE CAPSULE BY MOUTH THREE TIMES A DAY | HOLD",
        ),
        (
            """
            1.  Tab Telma 40 mg      1-0-0    30 days
            2.  Cap Omez 20 mg       1-0-1    5 days
            Review after a week.
            """,
            "1. Tab Telma 40 mg | 1-0-0 | 30 days\n2. Cap Omez 20 mg | 1-0-1 | 5 days\nReview after a week.",
        ),
        (
            """
            Drug         Dose    Route
            Digoxin      125 mcg oral
            Furosemide   40 mg   IV
            Heparin      5000 u  SC

            Test          Value
            Digoxin level 2.4
            Potassium     3.2
            """,
            "Drug | Dose | Route\nDigoxin | 125 mcg | oral\nFurosemide | 40 mg | IV\nHeparin | 5000 u | SC\n\n"
            "Test | Value\nDigoxin level | 2.4\nPotassium | 3.2",
        ),
        (
            """
            Rx           Sig            Days
            Prednisone       mg mane    3
            Cetirizine   10 mg nocte    30
            """,
            "Rx | Sig | Days\nPrednisone | mg mane | 3\nCetirizine | 10 mg nocte | 30",
        ),
        ("1.  Sepsis\n2.  Anaemia\n3.  Gout", "1. Sepsis\n2. Anaemia\n3. Gout"),
        (
            "Drug\tDose\tNote\nSenna\t\tat night\nIron\t200 mg\t",
            "Drug | Dose | Note\nSenna |  | at night\nIron | 200 mg | ",
        ),
        (
            "Drug\t\tDose\nSenna\t\t15 mg\nColecalciferol\t800 units",
            "Drug | Dose\nSenna | 15 mg\nColecalciferol | 800 units",
        ),
        ("Name:\tIda Brandvold\n1.\tSepsis", "Name: Ida Brandvold\n1. Sepsis"),
        ("| Drug | Dose |\n|:--|--:|\n| Senna | |\n| Iron | 200 mg |", "Drug | Dose\nSenna | \nIron | 200 mg"),
    ],
)
def test_tables(printed, expected):
    assert laid_out(textwrap.dedent(printed)).text == expected


@pytest.mark.parametrize(
    ("end", "start", "word"),
    [
        ("hyper-", "tension", "hypertension"),
        ("amoxicillin-", "clavulanate", "amoxicillin-clavulanate"),
        ("875-", "125", "875-125"),
    ],
)
def test_words_broken_at_the_margin(end, start, word):
    opening = "The letter from her own doctor last spring makes mention of"
    assert laid_out(f"{opening} {end}\n{start} only.").text == f"{opening} {word} only."


@pytest.mark.parametrize(
    ("end", "start"), [("Told to Dr.", "Imrie at ten."), ("Hep B and", "C: negative."), ("Seen by:", "Imrie.")]
)
def test_an_unfinished_line_runs_on(end, start):
    opening = "The film shows no consolidation. Cultures are negative."
    assert laid_out(f"{opening} {end}\n{start}").text == f"{opening} {end} {start}"


@pytest.mark.parametrize("separator", ",;\t")
def test_delimited_files(separator):
    content = 'Test,Value,Note\n\nK,6.1,"repeat\nsent"\nNa,,\n'.replace(",", separator)
    assert laid_out(content, "labs.csv").text == "Test | Value | Note\nK | 6.1 | repeat sent\nNa |  | "


def test_markdown_emphasis_and_striking():
    page = laid_out("## Plan\n- ~~naproxen 500 mg~~\n- **stop** ramipril", "plan.md")
    assert page.text == "Plan\n- naproxen 500 mg\n- stop ramipril"
    assert [page.text[slice(*part)] for part in page.struck] == ["naproxen 500 mg"]
    assert [page.text[slice(*part)] for part in page.emphasised] == ["Plan", "stop"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_form_feeds(read, encoding):
    source = read("Temp 38.2°C, 50 µg\r\n\fSeen by Dr Muñoz\r\n\f".encode(encoding))
    assert [(page.number, page.text) for page in source.pages] == [(1, "Temp 38.2°C, 50 µg"), (2, "Seen by Dr Muñoz")]


PIECES = [
    "dose",
    "Na",
    "12.5",
    "Plan:",
    "1.",
    "and",
    "mg",
    "•",
    " ",
    " ",
    "  ",
    "      ",
    "\n",
    "\n",
    "\t",
    "|",
    "\n----\n",
    ":",
]


@given(st.lists(st.sampled_from(PIECES), max_size=150).map(" ".join))
def test_layout_neither_loses_nor_invents_a_character(content):
    def kept(characters):
        return sorted(character for character in characters if character.isalnum())

    assert kept(laid_out(content + " end").text) == kept(content + " end")


def test_a_sentence_that_wraps_short_of_the_margin_is_joined():
    lines = "Film shows a bony fragment. Agreed to wash out the joint and take bone\nbiopsy"
    page = laid_out(f"{'Printed for the ward team ' * 4}\n\n{lines}, both done today. Packed.")
    assert "take bone biopsy, both done" in page.text


def test_a_banner_above_a_table_is_not_its_header():
    table = "Test      Mon    Tue    Wed\nSodium    133    136    138\nUrea      7.4    4.8    3.0"
    banner = "St Anne's Cottage Royal Infirmary   Odalys Brennagh   MRN 4410276"
    assert laid_out(f"{banner}\n{table}").text.split("\n")[0] == banner


def test_a_denial_in_capitals_stays_with_what_it_denies():
    wide = "HOME MEDS: SENNA AT NIGHT, RAMIPRIL EACH MORNING, AND AN INHALER WHEN HE NEEDS IT."
    page = laid_out(f"{wide}\nFILM IS CLEAR. SUGAR IS HIGH BUT THE GAP IS NORMAL, SO NOT IN\nDKA. FLUIDS STARTED.")
    assert "NOT IN DKA." in page.text
