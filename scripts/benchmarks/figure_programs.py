"""Draws a figure with each of five programs. Each takes {PDF to write: figure}."""

import datetime
import json
import subprocess
from pathlib import Path

import matplotlib.style
import numpy as np
import xlsxwriter
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import PercentFormatter

from tests.figures import Figure

Jobs = dict[Path, Figure]
LINES = ("lines", "log", "dates")


def _pick(figure: Figure, *options: str) -> str:
    return options[figure.style % len(options)]


def _run(*command: str | Path, folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def with_matplotlib(jobs: Jobs) -> None:
    for file, figure in jobs.items():
        with matplotlib.style.context(_pick(figure, "default", "ggplot", "bmh", "seaborn-v0_8-whitegrid", "grayscale")):
            _matplotlib(figure).savefig(file)


def _matplotlib(figure: Figure) -> Canvas:
    axes, kind = (canvas := Canvas(figure.inches, layout="constrained")).subplots(), figure.kind
    xs = np.array(figure.labels, "datetime64[D]") if kind == "dates" else figure.labels
    slots, width, below = np.arange(len(xs)), 0.8 / len(figure.series), np.zeros(len(xs))
    for number, (name, values) in enumerate(figure.series.items()):
        if kind in LINES:
            axes.plot(xs, values, _pick(figure, "-", "o-", "--"), label=name)
        elif kind == "points":
            axes.scatter(xs, values, label=name, marker="os^"[number])
        elif kind == "area":
            axes.fill_between(xs, below, below := below + values, label=name)
        elif kind == "pie":
            axes.pie(values, labels=xs, wedgeprops={"width": 1 - figure.style % 2 / 2})
        elif kind == "two":
            own = axes.twinx() if number else axes
            own.plot(xs, values, "ro-", label=name) if number else own.bar(xs, values, label=name)
            own.set_ylabel(name)
        elif kind == "stacked":
            axes.bar(xs, values, bottom=below, label=name, hatch=_pick(figure, "", "", "//"))
            below = below + values
        else:
            (axes.barh if kind == "lying" else axes.bar)(
                slots - 0.4 + width * (number + 0.5), values, width, label=name
            )
            (axes.set_yticks if kind == "lying" else axes.set_xticks)(slots, xs, rotation=30 * (figure.style % 4 == 0))
    if kind == "log":
        axes.set_yscale("log")
    if kind == "percent":
        axes.yaxis.set_major_formatter(PercentFormatter())
    if len(figure.series) > 1:
        canvas.legend(loc="outside lower center", ncols=3) if kind == "two" or figure.style % 2 else axes.legend()
    axes.set_title(figure.title)
    return canvas


def with_vega_lite(jobs: Jobs) -> None:
    import vl_convert

    for file, figure in jobs.items():
        kind, names = figure.kind, list(figure.series)
        values = [
            {"Place": label, "Crop": name, "Amount": value / (100 if kind == "percent" else 1)}
            for name, own in figure.series.items()
            for label, value in zip(figure.labels, own, strict=True)
        ]
        x: dict = {"field": "Place", "type": "nominal", "sort": None}
        y: dict = {"field": "Amount", "type": "quantitative", "scale": {"type": "log" if kind == "log" else "linear"}}
        if not isinstance(figure.labels[0], str):
            x = {"field": "Place", "type": "quantitative", "scale": {"zero": False}, "axis": {"format": "d"}}
        if kind == "dates":
            x = {"field": "Place", "type": "temporal", "scale": {"type": "utc"}}
        if kind in ("percent", "large"):
            y["axis"] = {"format": "%" if kind == "percent" else "~s"}
        channels = {"x": y, "y": x} if kind == "lying" else {"x": x, "y": y}
        channels |= {"color": {"field": "Crop"}} if names[1:] else {}
        if kind in ("grouped", "lying", "negative", "percent"):
            channels["yOffset" if kind == "lying" else "xOffset"] = {"field": "Crop"}
        line = {"type": "line", "point": figure.style % 2 == 0}
        mark = line if kind in LINES else {"area": "area", "points": _pick(figure, "point", "circle")}.get(kind, "bar")
        spec: dict = {"mark": mark, "encoding": channels}
        if kind == "pie":
            spec = {"mark": "arc", "encoding": {"theta": y, "color": {"field": "Place"}}}
        if kind == "two":
            layers = [
                {"transform": [{"filter": {"field": "Crop", "equal": name}}], "mark": own}
                | {"encoding": channels | {"y": y | {"title": name}}}
                for name, own in zip(names, ("bar", line), strict=True)
            ]
            spec = {"layer": layers, "resolve": {"scale": {"y": "independent"}}}
        spec |= {"data": {"values": values}, "title": figure.title, "width": 72 * figure.inches[0]}
        file.write_bytes(vl_convert.vegalite_to_pdf(spec | {"height": 72 * figure.inches[1]}))


def with_ggplot2(jobs: Jobs) -> None:
    script = ["library(ggplot2)"]
    for file, figure in jobs.items():
        names, labels = list(figure.series), f"c({json.dumps(figure.labels)[1:-1]})"
        labels = f"as.Date({labels})" if figure.kind == "dates" else labels
        values = [value for own in figure.series.values() for value in own]
        crops = f"rep(c({json.dumps(names)[1:-1]}), each={len(figure.labels)})"
        dodged, line = "geom_col(aes(fill=Crop), position='dodge')", "geom_line(aes(colour=Crop))"
        layers = {
            "bars": "geom_col()",
            "large": "geom_col(fill='steelblue')",
            "stacked": "geom_col(aes(fill=Crop))",
            "lying": f"{dodged} + coord_flip()",
            "percent": f"{dodged} + scale_y_continuous(labels=function(y) paste0(y, '%'))",
            "lines": _pick(figure, line, f"{line} + geom_point(aes(colour=Crop))", "geom_line(aes(linetype=Crop))"),
            "log": f"{line} + scale_y_log10()",
            "dates": line,
            "area": "geom_area(aes(fill=Crop))",
            "points": "geom_point(aes(colour=Crop, shape=Crop))",
            "pie": "geom_col(aes(x='', fill=Place), width=1) + coord_polar('y') + theme_void()",
            "two": f"geom_col(aes(fill=Crop), d[d$Crop=='{names[0]}',]) + geom_line(aes(y=20*Amount, colour=Crop, "
            f"group=1), d[d$Crop=='{names[-1]}',]) + scale_colour_manual(values='navy') + "
            f"scale_y_continuous('{names[0]}', sec.axis=sec_axis(~./20, name='{names[-1]}'))",
        }.get(figure.kind, dodged)
        theme = _pick(figure, "grey", "bw", "classic", "minimal", "light")
        script += [
            f"d <- data.frame(Place=rep({labels}, {len(names)}), Crop={crops},\nAmount=c({str(values)[1:-1]}))",
            f"p <- ggplot(d, aes(Place, Amount)) + theme_{theme}() + {layers} + ggtitle('{figure.title}')",
            f"ggsave('{file.name}', p, width={figure.inches[0]}, height={figure.inches[1]})",
        ]
    (file.parent / "draw.R").write_text("\n".join(script))
    _run("Rscript", "draw.R", folder=file.parent)


def with_pgfplots(jobs: Jobs) -> None:
    """It has no pies."""
    for file, figure in ((file, figure) for file, figure in jobs.items() if figure.kind != "pie"):
        kind, (width, height), along = figure.kind, figure.inches, "y" if figure.kind == "lying" else "x"
        options = [f"width={width}in, height={height}in, title={{{figure.title}}}", _pick(figure, "", "grid=major")]
        if kind not in (*LINES, "area", "points"):
            options += [f"symbolic {along} coords={{{','.join(figure.labels)}}}, {along}tick=data, bar width=6pt"]
            options += [f"enlarge {along} limits=0.15"]
        elif kind != "dates":
            options += ["x tick label style={/pgf/number format/1000 sep=}"]
        own = {
            "stacked": "ybar stacked, ymin=0",
            "lying": "xbar, xmin=0",
            "lines": _pick(figure, "", "no markers", "cycle list name=linestyles"),
            "area": "stack plots=y, area style, ymin=0",
            "points": "only marks",
            "log": "ymode=log",
            "dates": r"no markers, date coordinates in=x, xticklabel=\year-\month-\day, x tick label style={rotate=45}",
            "percent": r"ybar, yticklabel={\pgfmathprintnumber\tick\%}",
        }.get(kind, "ybar")
        plots = []
        for values in figure.series.values():
            pairs = (pair[:: -1 if kind == "lying" else 1] for pair in zip(figure.labels, values, strict=True))
            closed = r"\closedcycle" * (kind == "area")
            plots.append(f"coordinates {{{' '.join(f'({x},{y})' for x, y in pairs)}}}{closed};")
        names, common = list(figure.series), ", ".join(options)
        legend = rf"\legend{{{','.join(names)}}}" * (len(names) > 1)
        axes = [(f"{own}, legend pos=outer north east", "".join(rf"\addplot {plot}" for plot in plots) + legend)]
        if kind == "two":
            left = rf"\addplot {plots[0]}\legend{{{names[0]}}}"
            right = rf"\addplot[red, mark=*] {plots[1]}\legend{{{names[1]}}}"
            axes = [(f"ybar, axis y line*=left, legend pos=north west, ylabel={names[0]}", left)]
            axes += [(f"axis y line*=right, axis x line=none, grid=none, ylabel={names[1]}", right)]
        body = "".join(rf"\begin{{axis}}[{common}, {more}]{content}\end{{axis}}" for more, content in axes)
        file.with_suffix(".tex").write_text(
            r"\documentclass{article}\usepackage{pgfplots}\usepgfplotslibrary{dateplot}\pgfplotsset{compat=1.17}"
            r"\usepackage[paperwidth=12in, margin=1in]{geometry}"
            rf"\begin{{document}}\begin{{tikzpicture}}{body}\end{{tikzpicture}}\end{{document}}"
        )
        _run("pdflatex", "-interaction=batchmode", file.stem, folder=file.parent)


def with_libreoffice(jobs: Jobs) -> None:
    for file, figure in jobs.items():
        with xlsxwriter.Workbook(file.with_suffix(".xlsx"), {"default_date_format": "yyyy-mm"}) as book:
            _workbook(book, figure)
    books, profile = [file.with_suffix(".xlsx").name for file in jobs], (file.parent / "profile").as_uri()
    _run("soffice", f"-env:UserInstallation={profile}", "--headless", "--convert-to", "pdf", *books, folder=file.parent)


def _workbook(book: xlsxwriter.Workbook, figure: Figure) -> None:
    kind, page, sheet = figure.kind, book.add_worksheet(), book.add_worksheet("Data")
    sheet.write_column(
        0, 0, list(map(datetime.date.fromisoformat, figure.labels)) if kind == "dates" else figure.labels
    )
    types = {"lying": "bar", "area": "area", "points": "scatter", "pie": _pick(figure, "pie", "doughnut")}
    stacked = {"subtype": "stacked"} if kind in ("stacked", "area") else {}
    chart = book.add_chart({"type": "line" if kind in LINES else types.get(kind, "column"), **stacked})
    for column, (name, values) in enumerate(figure.series.items(), start=1):
        sheet.write_column(0, column, [value / (100 if kind == "percent" else 1) for value in values])
        own, last = chart, len(values) - 1
        if is_second := kind == "two" and column == 2:
            chart.combine(own := book.add_chart({"type": "line"}))
            own.set_y2_axis({"name": name})
        cells = {"categories": ["Data", 0, 0, last, 0], "values": ["Data", 0, column, last, column]}
        printed = {"value": kind == "bars" and figure.style % 2 == 0}
        own.add_series({"name": name, "y2_axis": is_second, "data_labels": printed, **cells})
    looks = {"log": {"log_base": 10}, "percent": {"num_format": "0%"}, "two": {"name": next(iter(figure.series))}}
    if kind != "pie":
        chart.set_y_axis(looks.get(kind, {}))
        chart.set_x_axis({"date_axis": True, "num_format": "yyyy-mm"} if kind == "dates" else {})
    chart.set_title({"name": figure.title} if figure.title else {"none": True})
    chart.set_legend({"position": _pick(figure, "right", "bottom", "top")})
    chart.set_size({"width": 80 * figure.inches[0], "height": 90 * figure.inches[1]})
    page.set_landscape()
    page.insert_chart(0, 0, chart)
    sheet.hide()


PROGRAMS = {
    "matplotlib": with_matplotlib,
    "vega-lite": with_vega_lite,
    "ggplot2": with_ggplot2,
    "pgfplots": with_pgfplots,
    "libreoffice": with_libreoffice,
}
