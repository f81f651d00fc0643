#let doc = json(bytes(sys.inputs.summary))
#let (soft, accent, rule) = (rgb("#566170"), rgb("#174f7c"), 0.5pt + rgb("#c9d0d9"))
#let tones = (critical: rgb("#a81f1a"), warning: rgb("#7d4e00"), info: accent, good: rgb("#1b6a3f"))
#let tone(line) = tones.at(line.tone, default: soft)

#set document(title: doc.title + ": " + doc.patient)
#set text(font: ("Libertinus Serif",), size: 10pt, ligatures: false, hyphenate: false)
#set par(leading: 0.45em, spacing: 0.6em)
#set page(
  paper: "a4",
  margin: (x: 15mm, top: 23mm, bottom: 17mm),
  header: block(stroke: (bottom: 0.7pt), inset: (bottom: 5pt), grid(
    columns: (1fr, auto),
    gutter: 1em,
    strong(doc.patient), text(fill: if doc.signed { tones.good } else { tones.critical }, strong(doc.status)),
  )),
  footer: context align(right, text(8pt, soft)[Page #counter(page).display("1 of 1", both: true)]),
)
#show heading.where(level: 1): set text(18pt)
#show heading.where(level: 2): it => block(
  width: 100%, above: 1em, below: 0.5em, inset: (bottom: 3pt), stroke: (bottom: rule), sticky: true,
  text(11pt, accent, it.body),
)
#show heading.where(level: 3): it => block(above: 0.8em, below: 0.4em, sticky: true, text(9.5pt, soft, it.body))

#let marked(words) = doc.marks.pairs().fold(words, (body, (mark, kind)) => {
  show mark: it => highlight(fill: rgb(if kind == "pending" { "#e6f0fa" } else { "#fff3d6" }), text(0.85em, strong(it)))
  body
})
#let body(line) = {
  marked(line.text)
  if line.image != () { block(image(bytes(line.image), width: 100%, height: 12mm, fit: "contain")) }
}
#let note(line) = text(0.92em, soft, marked(line.note))
#let sentence(line) = {
  if line.label != "" { text(fill: if line.tone == "" { black } else { tone(line) }, strong(line.label + ": ")) }
  body(line)
  if line.note != "" [ (#note(line))]
}
#let row(line) = {
  let tag = if line.tag != "" { text(7pt, tone(line), strong(line.tag)) + " " }
  let cells = if line.note == "" { (table.cell(colspan: 2, body(line)),) } else { (body(line), note(line)) }
  (tag + strong(line.label), ..cells)
}
#let bullets(lines) = lines.map(line => list(marker: text(tone(line))[•], sentence(line)))
#let group(layout, lines) = if layout == "table" {
  set table.cell(breakable: false)
  table(columns: (27%, 1fr, 31%), stroke: (x: none, y: rule), inset: 3.5pt, ..lines.map(row).flatten())
} else if layout == "prose" and lines.all(line => line.note == "" and line.text.ends-with(regex("[.!?]"))) {
  par(lines.map(sentence).join(" "))
} else if layout == "fields" and lines.all(line => line.label != "") {
  grid(columns: (1fr, 1fr), gutter: 0.6em, ..lines.map(sentence))
} else if layout == "compact" and lines.len() > 2 {
  grid(columns: (1fr, 1fr), gutter: 0.6em, ..bullets(lines))
} else if layout in ("prose", "fields") {
  lines.map(line => par(sentence(line))).join()
} else {
  bullets(lines).map(block).join()
}

#if doc.letterhead != () {
  align(center, (strong(text(12pt, doc.letterhead.first())), ..doc.letterhead.slice(1)).join(linebreak()))
}
#heading(level: 1, doc.title)
#for line in doc.preface { par(line) }
#for section in doc.sections {
  let whole = {
    heading(level: 2, section.title)
    for part in section.groups {
      if part.title != "" { heading(level: 3, part.title) }
      group(section.layout, part.lines)
    }
  }
  if section.key == "escalations" {
    block(width: 100%, above: 1em, inset: 7pt, radius: 3pt, fill: rgb("#fdf0ee"), stroke: 0.7pt + tones.critical, whole)
  } else { whole }
}
