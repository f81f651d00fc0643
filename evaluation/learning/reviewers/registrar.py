"""A registrar: times as 2/52, kinds of flag in brackets, starred allergies, and advice for opioids and diabetes."""

import re

KINDS = "Interaction|Dose|Missing|Omitted medication|Unexplained change|Critical result|Against advice|Allergy"


def review(text, patient):
    text = re.sub(r"(\d+) weeks?\b", r"\1/52", text)
    text = re.sub(r"\((\d+) days\)", r"x \1/7", text)
    text = (
        text.replace("Sex: female", "Gender: Female")
        .replace("Sex: male", "Gender: Male")
        .replace("Underwent", "Had")
        .replace("Developed ", "Complicated by ")
        .replace("was treated with", "was managed with")
    )
    text = re.sub(rf"(?m)^- ({KINDS}): ", lambda m: f"- [{m[1].upper()}] ", text)
    text = text.replace(
        "Taken before admission and missing from the discharge orders:", "Home medicine not prescribed:"
    ).replace(", and the chart gives no reason.", " (reason not recorded).")
    text = re.sub(
        r"\b(\d\d?) ([A-Z][a-z]{2})\b",
        lambda m: f"{int(m[1]):02}/{'JanFebMarAprMayJunJulAugSepOctNovDec'.index(m[2]) // 3 + 1:02}",
        text,
    )
    top, *blocks = [b.split("\n") for b in text.strip().split("\n\n")]
    blocks.sort(key=lambda row: row[0] != "PATIENT")
    edited = [top]
    for title, _, *rows in blocks:
        if title == "PRINCIPAL DIAGNOSIS":
            rows = [row[2:].upper() for row in rows]
        if title == "ALLERGIES":
            rows = [f"*** {row[2:]} ***" for row in rows]
        if title == "DISCHARGE MEDICATIONS":
            if any(d in patient.medications for d in ("Codeine", "Tramadol", "Oxycodone")):
                rows.append("- Do not drive while taking opioids.")
            rows = [
                re.sub(r" \| Before: ([^|]*?)(\. (?:No row|R)eason.*)?$", r" (previously \1)\2", row) for row in rows
            ]
        if title == "FOLLOW-UP":
            rows.insert(0, "- GP: please review all medication changes.")
            if "Type 2 diabetes mellitus" in patient.history:
                rows.append("- Annual diabetes review with the practice nurse.")
        if title == "AT DISCHARGE":
            rows.append(f"Discharge creatinine: {patient.results['creatinine']}")
            if patient.against_advice:
                rows.append("Self-discharge: capacity was assessed and the risks were discussed.")
        if title == "KEY RESULTS":
            rows.append(f"- Platelets {patient.results['platelets']} at discharge")
        if title == "SIGNATURE":
            rows = ["Prepared for signature by Dr A. Okoro, Registrar", "Date: ____/____/______"]
        edited.append([f"**{title.capitalize()}**", "", *rows])
    return "\n\n".join(map("\n".join, edited)) + "\n"
