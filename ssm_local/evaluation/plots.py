"""Recall against k, and confidence against accuracy, as SVG."""

from collections.abc import Mapping
from io import StringIO
from statistics import mean

from matplotlib import rc_context
from matplotlib.figure import Figure

from ssm_local.evaluation.metrics import CUTOFFS, found_within
from ssm_local.evaluation.scores import Scores

_SIZE = (8, 4.5)  # Inches.
_COLOURS = 10  # In matplotlib's cycle.
_DASHES = ("solid", "dashed", "dotted", "dashdot")


def recall_plot(methods: Mapping[str, Scores]) -> str:
    figure = Figure(_SIZE, layout="constrained")
    axes, depths = figure.subplots(), range(1, max(CUTOFFS) + 1)
    for place, (name, scores) in enumerate(methods.items()):
        recall = [mean(found_within(scores.outcomes, k)) for k in depths]
        axes.plot(depths, recall, label=name, linestyle=_DASHES[place // _COLOURS % len(_DASHES)])
    axes.set(xscale="log", xlabel="k", ylabel="Columns with a right variable in the first k", ylim=(0, 1.02))
    axes.set_xticks((1, *CUTOFFS), map(str, (1, *CUTOFFS)))
    return _svg(figure)


def confidence_plot(methods: Mapping[str, Scores]) -> str:
    """Of the methods that state a confidence."""
    figure = Figure(_SIZE, layout="constrained")
    axes = figure.subplots()
    axes.plot((0, 1), (0, 1), color="grey", linestyle="dotted", label="right as often as stated")
    for name, scores in methods.items():
        if bands := scores.bands:
            stated = [band.confidence for band in bands]
            right, low, high, _ = zip(*(band.right for band in bands), strict=True)
            (line,) = axes.plot(stated, right, marker="o", label=name)
            axes.vlines(stated, low, high, color=line.get_color())
    axes.set(xlabel="Mean confidence of a band", ylabel="First candidates that are right, with 95% interval")
    return _svg(figure)


def _svg(figure: Figure) -> str:
    figure.axes[0].grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize="small", frameon=False)
    text = StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "ssm-local"}):  # The same bytes each time.
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
