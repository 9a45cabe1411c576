"""Draws a figure with each of five programs. Each takes {PDF to write: figure}."""

import datetime
import json
import subprocess
from pathlib import Path

import matplotlib.style
import numpy as np
import pypdfium2 as pdfium
import xlsxwriter
from babel.numbers import format_decimal
from matplotlib.figure import Figure as Canvas
from matplotlib.figure import SubFigure
from matplotlib.ticker import PercentFormatter

from tests.figures import Figure

Jobs = dict[Path, Figure]
LINES = ("lines", "log", "dates")
THOUSANDS = {"de": ".", "fr": " "}  # Both have a decimal comma.


def _pick(figure: Figure, *options: str) -> str:
    return options[figure.style % len(options)]


def _grid(figure: Figure) -> tuple[int, int]:
    """The rows and columns of its panels."""
    return (len(figure.panels), 1) if figure.style % 3 else (1, len(figure.panels))


def _colours(figure: Figure, plain: str, marked: str) -> list[str]:
    return [marked if row == figure.highlighted else plain for row in range(len(figure.labels))]


def _run(*command: str | Path, folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def with_matplotlib(jobs: Jobs) -> None:
    for file, figure in jobs.items():
        with matplotlib.style.context(_pick(figure, "default", "ggplot", "bmh", "seaborn-v0_8-whitegrid", "grayscale")):
            (rows, columns), (width, height) = _grid(figure), figure.inches
            canvas = Canvas((columns * width, rows * height), layout="constrained")
            for part, panel in zip(canvas.subfigures(rows, columns, squeeze=False).flat, figure.panels, strict=True):
                _matplotlib(part, panel)
            canvas.savefig(file)


def _matplotlib(canvas: SubFigure, figure: Figure) -> None:
    axes, kind = canvas.subplots(), figure.kind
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
    if figure.locale != "en":
        along = axes.xaxis if kind == "lying" else axes.yaxis
        along.set_major_formatter(lambda value, _: format_decimal(round(value, 6) + 0, locale=figure.locale))
    if figure.highlighted is not None:
        axes.patches[figure.highlighted].set_facecolor("crimson")
    if figure.note:
        row, value = figure.noted
        at = (value, row) if kind == "lying" else (xs[row] if kind in (*LINES, "area", "points") else row, value)
        arrow = {"arrowstyle": _pick(figure, "->", "-|>", "-"), "color": "black"}
        axes.annotate(figure.note, at, (20, 25), textcoords="offset points", arrowprops=arrow)
    axes.set_title(figure.title)


def with_vega_lite(jobs: Jobs) -> None:
    import vl_convert

    for file, figure in jobs.items():
        panels = {"vconcat" if _grid(figure)[0] > 1 else "hconcat": list(map(_vega_lite, figure.panels))}
        apart = dict.fromkeys(("color", "xOffset", "yOffset", "theta"), "independent")
        spec = panels | {"resolve": {"scale": apart}} if figure.neighbour else _vega_lite(figure)
        locale = {"de": "de-DE", "fr": "fr-FR"}.get(figure.locale)
        file.write_bytes(vl_convert.vegalite_to_pdf(spec, format_locale=locale))


def _vega_lite(figure: Figure) -> dict:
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
    if min(min(own) for own in figure.series.values()) > 0.9 * figure.noted[1] and kind in (*LINES, "points"):
        y["scale"]["zero"] = False
    if kind == "dates":
        x = {"field": "Place", "type": "temporal", "scale": {"type": "utc"}}
    if kind in ("percent", "large"):
        y["axis"] = {"format": "%" if kind == "percent" else "~s"}
    channels = {"x": y, "y": x} if kind == "lying" else {"x": x, "y": y}
    channels |= {"color": {"field": "Crop"}} if names[1:] else {}
    if kind in ("grouped", "lying", "negative", "percent"):
        channels["yOffset" if kind == "lying" else "xOffset"] = {"field": "Crop"}
    if figure.highlighted is not None:
        marked = {"test": {"field": "Place", "equal": figure.labels[figure.highlighted]}, "value": "crimson"}
        channels["color"] = {"condition": marked, "value": "steelblue"}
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
    if figure.note:
        text = {"type": "text", "text": figure.note, "dy": -12}
        note = {"data": {"values": [values[figure.noted[0]]]}, "mark": text}
        note["encoding"] = {"x": channels["x"], "y": channels["y"] | ({"title": names[0]} if kind == "two" else {})}
        first, *others = spec.pop("layer") if kind == "two" else [spec]
        spec = {"layer": [{"layer": [first, note]}, *others], "resolve": spec.get("resolve", {})}
    width, height = figure.inches
    return spec | {"data": {"values": values}, "title": figure.title, "width": 72 * width, "height": 72 * height}


def with_ggplot2(jobs: Jobs) -> None:
    script = ["library(ggplot2)", "library(grid)"]
    for file, figure in jobs.items():
        (rows, columns), (width, height) = _grid(figure), figure.inches
        script += [
            f"pdf('{file.name}', width={columns * width}, height={rows * height})",
            f"pushViewport(viewport(layout=grid.layout({rows}, {columns})))",
        ]
        for panel, (row, column) in zip(figure.panels, np.ndindex(rows, columns), strict=True):
            script += [
                *_ggplot2(panel),
                f"print(p, vp=viewport(layout.pos.row={row + 1}, layout.pos.col={column + 1}))",
            ]
        script += ["dev.off()"]
    (file.parent / "draw.R").write_text("\n".join(script))
    _run("Rscript", "draw.R", folder=file.parent)


def _ggplot2(figure: Figure) -> list[str]:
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
    if figure.highlighted is not None:
        layers = f"geom_col(fill=c({str(_colours(figure, 'grey40', 'firebrick'))[1:-1]}))"
    if figure.locale != "en":
        marks = f"big.mark='{THOUSANDS[figure.locale]}', decimal.mark=','"
        layers += f" + scale_y_continuous(labels=scales::label_number({marks}))"
    if figure.note:
        row, value = figure.noted
        layers += f" + annotate('{_pick(figure, 'text', 'label')}', d$Place[{row + 1}], {value}, vjust=-1, "
        layers += f"label='{figure.note}')"
    return [
        f"d <- data.frame(Place=rep({labels}, {len(names)}), Crop={crops},\nAmount=c({str(values)[1:-1]}))",
        f"p <- ggplot(d, aes(Place, Amount)) + theme_{theme}() + {layers} + ggtitle('{figure.title}')",
    ]


def with_pgfplots(jobs: Jobs) -> None:
    """It has no pies. One run draws all, a page for each."""
    pages = [(r"\par" if _grid(each)[0] > 1 else r"\quad").join(map(_pgfplots, each.panels)) for each in jobs.values()]
    (folder := next(iter(jobs)).parent).joinpath("all.tex").write_text(
        r"\documentclass{article}\usepackage{pgfplots}\usepgfplotslibrary{dateplot}\pgfplotsset{compat=1.17}"
        r"\usepackage[paperwidth=19in, paperheight=12in, margin=1in]{geometry}\begin{document}"
        + "\\newpage\n".join(pages)
        + r"\end{document}"
    )
    _run("pdflatex", "-interaction=batchmode", "all", folder=folder)
    every = pdfium.PdfDocument(folder / "all.pdf")
    for file, number in zip(jobs, range(len(every)), strict=True):
        (single := pdfium.PdfDocument.new()).import_pages(every, [number])
        single.save(file)


def _pgfplots(figure: Figure) -> str:
    kind, (width, height), along = figure.kind, figure.inches, "y" if figure.kind == "lying" else "x"
    options = [f"width={width}in, height={height}in, title={{{figure.title}}}", _pick(figure, "", "grid=major")]
    if kind not in (*LINES, "area", "points"):
        options += [f"symbolic {along} coords={{{','.join(figure.labels)}}}, {along}tick=data, bar width=6pt"]
        options += [f"enlarge {along} limits=0.15"]
    elif kind != "dates":
        options += ["x tick label style={/pgf/number format/1000 sep=}"]
    if figure.locale != "en":
        group = THOUSANDS[figure.locale].replace(" ", "~")
        marks = f"/pgf/number format/use comma, /pgf/number format/1000 sep={{{group}}}"
        options += [f"{'x' if kind == 'lying' else 'y'} tick label style={{{marks}}}"]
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
    if figure.highlighted is not None:
        pairs = [f"({label},{value})" for label, value in zip(figure.labels, figure.series[names[0]], strict=True)]
        marked = rf"\addplot[fill=red] coordinates {{{pairs.pop(figure.highlighted)}}};"
        places = f"xtick={{{','.join(figure.labels)}}}, bar shift=0pt"
        axes = [(f"ybar, {places}", rf"\addplot coordinates {{{' '.join(pairs)}}};{marked}")]
    if kind == "two":
        left = rf"\addplot {plots[0]}\legend{{{names[0]}}}"
        right = rf"\addplot[red, mark=*] {plots[1]}\legend{{{names[1]}}}"
        axes = [(f"ybar, axis y line*=left, legend pos=north west, ylabel={names[0]}", left)]
        axes += [(f"axis y line*=right, axis x line=none, grid=none, ylabel={names[1]}", right)]
    if figure.note:
        row, value = figure.noted
        at = f"{value},{figure.labels[row]}" if kind == "lying" else f"{figure.labels[row]},{value}"
        axes[0] = axes[0][0], axes[0][1] + rf"\node[coordinate, pin=45:{{{figure.note}}}] at (axis cs:{at}) {{}};"
    body = "".join(rf"\begin{{axis}}[{common}, {more}]{content}\end{{axis}}" for more, content in axes)
    return rf"\begin{{tikzpicture}}{body}\end{{tikzpicture}}"


def with_libreoffice(jobs: Jobs) -> None:
    for file, figure in jobs.items():
        with xlsxwriter.Workbook(file.with_suffix(".xlsx"), {"default_date_format": "yyyy-mm"}) as book:
            page = book.add_worksheet()
            page.set_landscape()
            page.fit_to_pages(1, 1)
            for panel, (row, column) in zip(figure.panels, np.ndindex(_grid(figure)), strict=True):
                page.insert_chart(22 * row, 9 * column, _excel_chart(book, panel))
    books, profile = [file.with_suffix(".xlsx").name for file in jobs], (file.parent / "profile").as_uri()
    _run("soffice", f"-env:UserInstallation={profile}", "--headless", "--convert-to", "pdf", *books, folder=file.parent)


def _excel_chart(book: xlsxwriter.Workbook, figure: Figure) -> xlsxwriter.chart.Chart:
    kind, sheet = figure.kind, book.add_worksheet()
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
        cells = {"categories": [sheet.name, 0, 0, last, 0], "values": [sheet.name, 0, column, last, column]}
        printed = {"value": kind == "bars" and figure.style % 2 == 0}
        if figure.note and column == 1:
            notes = [{"value": figure.note} if row == figure.noted[0] else {"delete": True} for row in range(last + 1)]
            printed = {"value": True, "custom": notes}
        if figure.highlighted is not None:
            cells["points"] = [{"fill": {"color": colour}} for colour in _colours(figure, "#4472C4", "#C00000")]
        own.add_series({"name": name, "y2_axis": is_second, "data_labels": printed, **cells})
    looks = {"log": {"log_base": 10}, "percent": {"num_format": "0%"}, "two": {"name": next(iter(figure.series))}}
    if figure.locale != "en":
        digits = "#,##0.00" if max(map(max, figure.series.values())) < 10 or kind in (*LINES, "points") else "#,##0"
        looks[kind] = {"num_format": {"de": "[$-407]", "fr": "[$-40C]"}[figure.locale] + digits}
    if kind != "pie":
        chart.set_y_axis(looks.get(kind, {}))
        chart.set_x_axis({"date_axis": True, "num_format": "yyyy-mm"} if kind == "dates" else {})
    chart.set_title({"name": figure.title} if figure.title else {"none": True})
    chart.set_legend({"position": _pick(figure, "right", "bottom", "top")})
    chart.set_size({"width": 80 * figure.inches[0], "height": 90 * figure.inches[1]})
    sheet.hide()
    return chart


PROGRAMS = {
    "matplotlib": with_matplotlib,
    "vega-lite": with_vega_lite,
    "ggplot2": with_ggplot2,
    "pgfplots": with_pgfplots,
    "libreoffice": with_libreoffice,
}
