// All content arrives as JSON. Strings are shown as they are, and never evaluated.
#let content = json(bytes(sys.inputs.content))

#set document(title: content.title, date: none)
#set page(paper: "a4", margin: (x: 1.6cm, y: 1.7cm), numbering: "1")
#set text(size: 10pt, font: ("Libertinus Serif", "New Computer Modern Math"))
#set heading(numbering: "1")
#set table(stroke: none, align: left + horizon, inset: (x: 3.5pt, y: 3.4pt))
#show heading: set block(above: 1.8em, below: 1em)
#show figure.caption: set text(size: 9pt)

#let at-most-line-wide(body) = layout(room => {
  let factor = calc.min(1, room.width / measure(body).width)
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

#let claims-table = {
  set text(size: 7.5pt)
  ruled(
    ("statement", "source", "kind", "verdict", "how tight"),
    content.claims.map(x => (x.statement, x.source, x.kind, verdict(x.status), x.tightness)),
    columns: (1fr, auto, auto, auto, auto),
    inset: (x: 3pt, y: 2.3pt),
  )
}

#text(size: 15pt, weight: "bold", content.title)

#if content.claims != () {
  text(size: 8pt)[
    Claims: #content.summary. Chance refutes a true claim in at most #content.false_alarms of all
    reports. DELQ is Dang, Eremeev, Lehre and Qin (2022); CDEL is Corus, Dang, Eremeev and Lehre
    (2018); NB is Noever and Baskaran.
  ]
  // A long list is set wider and then reduced, so that it stays on the first page.
  layout(room => {
    let fits(zoom) = zoom * measure(block(width: room.width / zoom, claims-table)).height < 23.6cm
    let zoom = (1, 0.94, 0.88, 0.84, 0.8).find(fits)
    if zoom == none { claims-table } else {
      scale(zoom * 100%, reflow: true, block(width: room.width / zoom, claims-table))
    }
  })
}
#if content.claims.len() > 20 { pagebreak(weak: true) }

#for section in content.sections {
  heading(section.title)
  for paragraph in section.paragraphs { par(justify: true, paragraph) }
  for (label, formula) in section.formulas {
    grid(
      columns: (4.6cm, 1fr),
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
    figure(at-most-line-wide(image(chart.file)), caption: chart.caption)
  }
  let claims = content.claims.filter(x => x.topic == section.topic)
  if claims != () {
    set text(size: 8pt)
    block(sticky: true, above: 1.8em, below: 0.7em, strong[How each claim was checked])
    ruled(
      ("statement", "verdict", "method", "evidence"),
      claims.map(x => ([#x.statement (#x.source)], verdict(x.status), x.method, x.detail)),
      columns: (2fr, auto, auto, 3fr),
    )
  }
}

= To reproduce this report
#block(breakable: false, ruled((), content.facts.pairs(), columns: (auto, 1fr)))
