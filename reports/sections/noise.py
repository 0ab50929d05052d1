"""The report's section on noise and proportionate selection."""

from reports.chart import COLOUR_MAP, Chart, canvas, legend_below, series
from reports.sections import Lab, Section
from verify.claims import noise

_CURVES = {"predicted": "predicted", "noise_free": "without noise", "safe": "a lone member's limit"}


def section(lab: Lab) -> Section:
    paragraphs = [
        "Noise weakens selection, and so lowers the error threshold. It falls far less than the "
        "rate at which a lone member, one level ahead of all others, stops replacing itself: the "
        "others fall further behind, and the lead is then easier to see.",
        "Proportionate selection sees little difference between strings of similar fitness. On "
        "OneMax it therefore keeps what it finds only at a very small mutation rate.",
    ]
    charts = [threshold_chart(noise.probes(lab))]
    return Section("Noise and proportionate selection", paragraphs, charts=charts)


def threshold_chart(probes: list[noise.Probe]) -> Chart:
    """The share of runs that finish, over the strength of the noise and the mutation rate."""
    figure, axes = canvas(width=5.5, height=2.9)
    rows = [
        {"sigma": float(x.threshold.noise.sigma), "chi": x.chi, "finished": x.finished / x.runs}
        | {key: getattr(x.threshold, key) for key in _CURVES}
        for x in probes
    ]
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    for index, (key, label) in enumerate(_CURVES.items()):
        axes.plot(columns["sigma"], columns[key], label=label, zorder=0, **series(index))
    dots = axes.scatter(*map(columns.get, ("sigma", "chi")), 30, columns["finished"], ec="black")
    dots.set(clim=(0, 1), cmap=COLOUR_MAP)
    figure.colorbar(dots, label="share of runs that finish")
    axes.set(xlabel=r"standard deviation of the noise, $\sigma$", ylabel=r"mutation rate $\chi$")
    axes.set(xlim=0, ylim=0)
    legend_below(figure)
    caption = (
        f"The error threshold of {noise.SELECTION} with λ = {noise.LAM} on OneMax(n={noise.N}), "
        f"under Gaussian noise. A dot is {probes[0].runs} runs of {noise.GENERATIONS} generations."
    )
    return Chart("noise-threshold", figure, caption, rows)
