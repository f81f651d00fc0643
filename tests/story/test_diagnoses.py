# A case a line.
# ruff: noqa: E501
import pytest

from ascharted.discharge.diagnoses import principal, secondary


def others(facts):
    return [statement.text for statement in secondary(facts, principal(facts)[0])]


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ({"discharge": "Principal diagnosis: Zellweger crisis"}, "Zellweger crisis"),
        ({"discharge": "Diagnoses:\n1. Sepsis due to cholangitis\n2. Gout"}, "Sepsis due to cholangitis"),
        ({"discharge": "Diagnosis: Hypertension, acute pancreatitis"}, "Acute pancreatitis"),
        ({"discharge": "Final diagnosis: CAD - ACS - anterior wall MI"}, "CAD - ACS - anterior wall MI"),
        ({"discharge": "Final diagnosis: K35.80 Acute appendicitis"}, "Acute appendicitis"),
        ({"discharge": "Diagnosis: Cellulitis of left shin - started on flucloxacillin"}, "Cellulitis of left shin"),
        ({"discharge": "Diagnosis: Probable viral meningitis"}, "Probable viral meningitis"),
        ({"discharge": "Diagnosis: Chest pain, MI ruled out"}, "Chest pain"),
        ({"discharge": "Diagnosis: Warfarin-associated retroperitoneal bleed"}, "Warfarin-associated retroperitoneal bleed"),
        ({"discharge": "Diagnosis: Fracture of the left radial head"}, "Fracture of the left radial head"),
        ({"discharge": "Diagnosis: G2P1 at 38 weeks with severe pre-eclampsia"}, "G2P1 at 38 weeks with severe pre-eclampsia"),
        ({"discharge": "Diagnosis: Acute pancreatitis (cholangitis excluded)"}, "Acute pancreatitis"),
        ({"discharge": "Diagnosis: Intentional overdose of sertraline"}, "Intentional overdose of sertraline"),
        ({"discharge": "Diagnosis: Gallstone ileus, continue drip"}, "Gallstone ileus"),
        ({"discharge": "Admitting diagnosis: Gastritis\nDischarge diagnosis: Inferior STEMI"}, "Inferior STEMI"),
        ({"discharge": "You were in hospital because of a kidney infection. You also have asthma."}, "Kidney infection"),
        ({"discharge": "Mr Oyelowo, who has COPD and gout, was admitted under our care with a right pneumothorax."}, "Right pneumothorax"),
        ({"discharge": "She presented with fever. CT confirmed acute sigmoid diverticulitis. She developed an ileus."}, "Acute sigmoid diverticulitis"),
        ({"admission": "A/P: 71M with HTN and CKD who presents with upper GI bleed."}, "Upper GI bleed"),
        ({"admission": "Assessment: 30 yo F admitted with DKA due to missed insulin."}, "DKA"),
        ({"admission": "Imp: ?PE ?pneumonia", "ward": "CTPA confirms bilateral PE. No pneumonia."}, "Bilateral PE"),
        ({"ed": "Diagnosis: Gastroenteritis", "ward": "Impression: acute appendicitis"}, "Acute appendicitis"),
        ({"ed": "Diagnosis: Renal colic", "discharge": "Diagnosis: Ovarian torsion"}, "Ovarian torsion"),
        ({"admission": "Principal problem: Chest pain", "discharge": "Principal diagnosis: NSTEMI"}, "NSTEMI"),
        ({"ward": "Principal diagnosis: UTI", "discharge": "Principal diagnosis: Urosepsis"}, "Urosepsis"),
        ({"admission": "PMH: COPD\nImpression: Infective exacerbation of COPD"}, "Infective exacerbation of COPD"),
        ({"admission": "Assessment\n# Hyponatremia\n- fluid restrict\n# Hypertension", "ward": "# Hyponatremia, improving"}, "Hyponatremia"),
        ({"admission": "PMH: osteoarthritis, HTN", "operation": "Preoperative diagnosis: Right knee osteoarthritis\nPostoperative diagnosis: Same", "ward": "Mild anaemia today."}, "Right knee osteoarthritis"),
        ({"admission": "Imp: acute cholecystitis", "ward": "Imp: post-op ileus", "later": "Imp: ileus settling"}, "Acute cholecystitis"),
        ({"admission": "Admitted with septic shock.", "ward": "Found to have pyelonephritis."}, "Pyelonephritis; septic shock"),
        ({"admission": "HPI: He was treated for shingles in January.\nImpression: Sepsis, source likely cholangitis."}, "Sepsis, source likely cholangitis"),
        ({"ward": "Delirium due to cystitis. Sodium is normal."}, "Delirium due to cystitis"),
        ({"discharge": "Diagnosis: Bronchiolitis / Eczema / Suspected meningitis - ruled out"}, "Bronchiolitis"),
        ({"discharge": "Problem list\nAngina, STEMI 2018\n\nImpression\nErysipelas."}, "Erysipelas"),
        ({"ward": "Issues: # Septic left knee arthritis # Mild anaemia"}, "Septic left knee arthritis"),
        ({"admission": "Diagnosis and plan\nSchizophrenia. Start risperidone.", "ward": "Senna for constipation."}, "Schizophrenia"),
        ({"discharge": "Diagnosis: 1. Hypertension 2. CKD stage 4 3. Pneumonia"}, "Pneumonia"),
        ({"admission": "Assessment: 45F here for chest pain."}, "Chest pain"),
        ({"ward": "Δ Lower lobe pneumonia"}, "Lower lobe pneumonia"),
    ],
)  # fmt: skip
def test_principal(chart, notes, expected):
    field, flags = principal(chart(**notes))
    assert [value.text for value in field.values] == [expected]
    assert (field.state, flags) == ("found", [])


def test_principal_is_missing_when_nothing_names_it(chart):
    field, _ = principal(chart(admission="Past history: asthma, eczema.", nursing="Comfortable overnight."))
    assert field.state == "missing"


@pytest.mark.parametrize(
    "notes",
    [
        {"later": "Final diagnosis: Pulmonary embolism", "discharge": "Final diagnosis: Pericarditis"},
        {"later": "Principal diagnosis: Pulmonary embolism", "discharge": "Diagnosis: Pericarditis"},
    ],
)
def test_final_diagnoses_that_differ_are_both_kept(chart, notes):
    field, [flag] = principal(chart(**notes))
    assert field.state == "conflict"
    assert {value.text for value in field.values} == {"Pulmonary embolism", "Pericarditis"}
    assert flag.kind == "conflict"
    assert "Pulmonary embolism" in flag.text
    assert "Pericarditis" in flag.text


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ({"admission": "PMH: HTN, T2DM on metformin, Fabry nephropathy"}, ["Hypertension (HTN)", "T2DM", "Fabry nephropathy"]),
        ({"admission": "PMH: gout; sarcoid; Moyamoya"}, ["Gout", "Sarcoidosis", "Moyamoya"]),
        ({"admission": "PMH: HTN/DM/CKD"}, ["Hypertension (HTN)", "DM", "Chronic kidney disease (CKD)"]),
        ({"admission": "PMH: asthma and hypothyroidism"}, ["Asthma", "Hypothyroidism"]),
        ({"admission": "PMH: RA, MS"}, ["RA", "MS"]),
        ({"admission": "PMH: Nil of note"}, []),
        ({"admission": "PMH: DVT"}, ["DVT (past history)"]),
        ({"admission": "PMH: MI 2011, appendicectomy, mechanical AVR"}, ["MI 2011", "Mechanical AVR"]),
        ({"admission": "PMH: Diabetes - No, Hypertension - Yes, Asthma - No"}, ["Hypertension"]),
        ({"admission": "Past history\nDiabetes | No\nEpilepsy | Yes"}, ["Epilepsy"]),
        ({"admission": "Past history: ☐ Diabetes ☒ Asthma ☐ Stroke"}, ["Asthma"]),
        ({"admission": "She is a known diabetic and hypertensive."}, ["Diabetes", "Hypertension"]),
        ({"admission": "He has a history of epilepsy and a previous stroke."}, ["Epilepsy", "Previous stroke"]),
        ({"admission": "Her aunt has lupus. She denies diabetes.\nFamily history: breast cancer"}, []),
        ({"admission": "PMH: hypertension", "ward": "HTN is controlled. Known hypertensive."}, ["Hypertension"]),
        ({"ward": "DVT prophylaxis. Falls risk. Diabetic diet. Sepsis screen sent. Leaflet on stroke given."}, []),
        ({"ward": "Developed atrial fibrillation overnight."}, ["Atrial fibrillation"]),
        ({"ward": "Hypokalaemia corrected. Nausea and headache persist."}, ["Hypokalaemia"]),
        ({"ward": "Treating as DVT.", "later": "Doppler normal, DVT excluded."}, []),
        ({"ward": "Delirium overnight.", "later": "No further delirium."}, ["Delirium"]),
        ({"ward": "Possible endocarditis. ?Lymphoma."}, []),
        ({"ward": "CTPA to look for PE. Echo requested re endocarditis. Troponin sent for ACS."}, []),
        ({"ward": "Seizure was considered, but this was felt to be a faint."}, []),
        ({"admission": "HPI: The walk-in centre thought bronchitis and sent him here."}, []),
        ({"admission": "Her brother was treated for tuberculosis."}, []),
        ({"admission": "PMH: Left inguinal hernia repair 2004"}, []),
        ({"admission": "Problem list:\n1. Gout\n2. Intermittent explosive disorder"}, ["Gout", "Intermittent explosive disorder"]),
        ({"ward": "Dementia cannot be judged yet. Myocarditis was a concern."}, []),
        ({"ward": "Imp: pneumothorax", "later": "Film shows no pneumothorax."}, ["Pneumothorax"]),
        ({"ward": "Her son, who has autism, is staying with a neighbour."}, []),
        ({"admission": "Lives with his wife (Alzheimer's). The donor had hypertension."}, []),
        ({"admission": "Past history: Non diabetic. Wife is a known case of tuberculosis."}, []),
        ({"admission": "G2P1 at term.", "ward": "Baby has neonatal jaundice."}, []),
        ({"admission": "Term baby, born to a G2P1 mother.", "ward": "Baby has neonatal jaundice."}, ["Neonatal jaundice"]),
        ({"admission": "Brought by her daughter, who says she has epilepsy."}, ["Epilepsy"]),
        ({"admission": "PMH: gout. °CVA °DM"}, ["Gout"]),
        ({"ward": "Hepatitis B immune. Tetanus toxoid given. Appendicitis was the worry."}, []),
        ({"ward": "Sodium is low, likely SIADH."}, ["Likely SIADH"]),
        ({"ward": "The alarm for VT was artefact. Pre-eclampsia bloods normal. Maternal aunt SLE."}, []),
        ({"ward": "Screening: Diabetes N, Asthma N"}, []),
        ({"admission": "HPI: 51 year old man s/p liver transplant, with a fall in urine output."}, ["Liver transplant"]),
        ({"admission": "Fluids, stool MC&S + C. diff.", "ward": "C. diff and urine culture negative."}, []),
        ({"ward": "CAP Omez 20 mg given. TB 1.4."}, []),
        ({"ed": "Impression: gastroenteritis"}, []),
        ({"imaging": "Clinical details: ?abscess, lymphoma\nImpression: Incidental 9 mm lung nodule. No pneumothorax."}, ["Incidental 9 mm lung nodule"]),
        ({"operation": "Risks of bleeding, wound infection, DVT and bile leak were discussed."}, []),
        ({"ward": "Penicillin causes anaphylaxis. Started enoxaparin to prevent DVT."}, []),
        ({"later": "Warned about hypoglycaemia. Return if there is jaundice or cholangitis."}, []),
    ],
)  # fmt: skip
def test_secondary(chart, notes, expected):
    assert others(chart(**notes, discharge="Principal diagnosis: Acute cholecystitis")) == expected


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        ("Imp: ?ACS ?PE", "CTPA: bilateral PE.", "Bilateral PE"),
        ("Imp: Sepsis", "Infective endocarditis. Repeat the echo.", "Infective endocarditis; Sepsis"),
        ("Imp: UTI", "CT shows perforated appendicitis.", "Perforated appendicitis; UTI"),
        ("Assessment: 1. Type 2 diabetes 2. Cellulitis", "Cellulitis is better.", "Cellulitis"),
    ],
)
def test_a_first_guess_gives_way_to_what_was_found(chart, first, later, expected):
    field, _ = principal(chart(admission=first, ward=later))
    assert [value.text for value in field.values] == [expected]


def test_a_synonym_of_the_principal_diagnosis_is_not_repeated(chart):
    facts = chart(ward="Imp: CAP. Chest infection is improving.", discharge="Diagnosis: Community-acquired pneumonia")
    assert others(facts) == []


def test_complications_come_before_lasting_illnesses(chart):
    facts = chart(admission="PMH: gout", ward="Imp: AKI", discharge="Principal diagnosis: Cellulitis")
    assert others(facts) == ["Acute kidney injury (AKI)", "Gout"]


def test_a_list_that_never_ends_is_read_to_its_end(chart):
    facts = chart(admission="PMH: " + "gout, asthma, " * 300 + "psoriasis")
    assert others(facts) == ["Gout", "Asthma", "Psoriasis"]
