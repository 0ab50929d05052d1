// All content arrives as JSON. Strings are shown as they are, and never evaluated.
#let content = json(bytes(sys.inputs.content))

#set document(title: content.title, date: none)
#set page(paper: "a4", margin: (x: 1.6cm, y: 1.7cm), numbering: "1")
#set text(size: 10pt, font: ("Libertinus Serif", "New Computer Modern Math"))
#set heading(numbering: "1")
#set table(stroke: none, align: left + horizon, inset: (x: 3.5pt, y: 3.4pt))
#set table.cell(breakable: false)
#show regex(" [=≤≥+−] |\\) EA"): it => it.text.replace(" ", "\u{a0}") // no line ends inside λ = 2000
#show regex("\\b(Eqs?\\.|Theorems?|Lemmas?|Figure|ln) [(\\dknλη]"): it => it.text.replace(" ", "\u{a0}")
#show heading: set block(above: 1.8em, below: 1em)
#show figure.caption: set text(size: 9pt)

// Our own text writes P_0, n^r, e^(2χ) and γ0 for scripts. A user's stays as it was typed.
#let script(place, body) = {
  let lift = if place == sub { (baseline: 0.2em) } else { (:) }
  let unbroken = body.replace(" ", "\u{a0}").replace("/", "/\u{2060}")
  place(typographic: false, size: 0.72em, ..lift, unbroken)
}
#let with-scripts(body) = {
  let bracketed = "\\((?:[^()]|\\([^()]*\\))*\\)"
  show regex("[_^](?:" + bracketed + "|−?[\\p{L}\\d]+(?:" + bracketed + ")?)"): it => {
    let inner = it.text.slice(1)
    let bare = if inner.starts-with("(") { inner.slice(1, -1) } else { inner }
    script(if it.text.starts-with("_") { sub } else { super }, bare)
  }
  show regex("(?:[αγψ]|\\bp)0"): it => it.text.first() + script(sub, "0")
  body
}
#show: body => if content.is_ours { with-scripts(body) } else { body }

#let at-most-line-wide(body) = layout(space => {
  let factor = calc.min(1, space.width / measure(body).width)
  scale(factor * 100%, reflow: true, body)
})

#let cell(value) = if type(value) == dictionary { image(bytes(value.svg)) } else { value }

#let ruled(header, rows, columns: auto, ..options) = table(
  columns: if columns == auto { rows.first().len() } else { columns },
  fill: (_, y) => if calc.odd(y) { luma(245) },
  ..options,
  table.hline(stroke: 0.7pt),
  ..if header != () { (table.header(..header.map(strong), table.hline(stroke: 0.4pt)),) },
  ..rows.flatten(),
  table.hline(stroke: 0.7pt),
)

#let verdict(status) = if status == "consistent" { status } else {
  text(weight: "bold", fill: if status == "refuted" { rgb("#B03A00") } else { black }, status)
}

#let chart-figure(chart) = figure(at-most-line-wide(image(chart.file)), caption: chart.caption)

#let front-heading(body) = block(above: 1.3em, below: 0.7em, sticky: true, strong(text(11pt, body)))

// The first page: what a reader wants to know.
#text(size: 16pt, weight: "bold", content.title)

#let findings = content.sections.map(x => x.findings).flatten()
#if findings != () {
  front-heading[Main findings]
  set text(size: 9pt)
  list(..findings, spacing: 0.7em)
}
#for section in content.sections { for chart in section.leads { chart-figure(chart) } }

#front-heading[Refuted or inconclusive]
#content.summary
#let aside(x) = if x.tightness == "" { "." } else { "; " + x.tightness + "." }
#list(..content.doubts.map(x => text(9pt)[#verdict(x.status): #x.statement#aside(x)]), spacing: 0.7em)

#front-heading[Contents]
#context {
  set text(size: 9pt)
  let entries = query(heading).map(x => link(x.location(), grid(
    columns: (1.5em, auto, 1fr, 1.2em),
    str(counter(heading).at(x.location()).first()),
    x.body,
    pad(x: 4pt, repeat(gap: 2pt)[.]),
    align(right, str(x.location().page())),
  )))
  let thirds = entries.chunks(calc.ceil(entries.len() / 3))
  grid(columns: (1fr,) * 3, column-gutter: 0.7cm, ..thirds.map(x => stack(spacing: 0.6em, ..x)))
}

#if content.claims != () {
  pagebreak()
  heading[All claims]
  content.reading
  set text(size: 9pt)
  let topics = content.sections.map(section => (
    table.header(level: 2, table.cell(colspan: 5, fill: luma(222), strong(section.title))),
    ..content
      .claims
      .filter(x => x.topic == section.topic)
      .map(x => (x.statement, x.source, x.kind, verdict(x.status), x.tightness)),
  ))
  ruled(
    ("statement", "source", "kind", "verdict", "how tight"),
    topics,
    columns: (1fr, 3.1cm, 2.1cm, 2.1cm, 3.1cm),
  )
}

#for section in content.sections {
  heading(section.title)
  for paragraph in section.paragraphs { par(justify: true, paragraph) }
  for (label, formula) in section.formulas {
    grid(
      columns: (5.6cm, 1fr),
      column-gutter: 8pt,
      align: (right + horizon, left + horizon),
      text(size: 9pt, label), at-most-line-wide(cell(formula)),
    )
  }
  for shown in section.tables {
    set text(size: 8.5pt)
    set par(leading: 0.5em)
    block(sticky: true, above: 1.6em, below: 0.7em, strong(shown.title))
    if shown.rows != () {
      let rows = shown.rows.map(row => row.map(cell))
      block(breakable: rows.len() > 12, ruled(shown.header, rows))
    }
    for note in shown.notes { par(note) }
  }
  for chart in section.charts {
    v(0.6em)
    chart-figure(chart)
  }
  let claims = content.claims.filter(x => x.topic == section.topic)
  if claims != () {
    set text(size: 8.5pt)
    block(sticky: true, above: 1.8em, below: 0.7em, strong[How each claim was checked])
    ruled(
      ("statement", "verdict", "method", "evidence"),
      claims.map(x => ([#x.statement. #text(fill: luma(90), style: "italic", x.source)], verdict(x.status), x.method, x.detail)),
      columns: (2fr, auto, auto, 3fr),
    )
  }
}

= To reproduce this report
#block(breakable: false, ruled((), content.facts.pairs(), columns: (auto, 1fr)))
