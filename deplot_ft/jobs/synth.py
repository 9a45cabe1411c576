"""`synth`: bar charts with their exact tables. A target holds only what its picture shows."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from deplot_ft.config import SynthConfig
from deplot_ft.console import plural, progress
from deplot_ft.data.fonts import font_file, missing_glyphs
from deplot_ft.errors import BadInput
from deplot_ft.files import require_vacant, write_text
from deplot_ft.tables import Table

WIDTH, HEIGHT, DPI = 500, 260, 100
COLOURS = ("#2f6fdb", "#e2792b", "#3a9a5c", "#c8453d", "#7d5bb5", "#4d5b6b")
LABELS_PER_MEASURE = 8


@dataclass(frozen=True)
class Language:
    font: str
    category: str
    measures: list[str]
    labels: list[str]


_CITIES = """Oslo Lima Cairo Delhi Paris Tokyo Quito Rome Berlin Madrid Lisbon Dublin Vienna Prague Athens Warsaw Ankara
Nairobi Lagos Accra Dakar Tunis Hanoi Manila Jakarta Seoul Sydney Perth Ottawa Boston Denver Austin Havana Bogota Riga
Sofia Zurich Milan Porto Osaka"""
_KOREAN_CITIES = """서울 부산 대구 인천 광주 대전 울산 제주 수원 성남 고양 용인 창원 청주 전주 천안 안산 김해
포항 평택 춘천 원주 강릉 속초 목포 여수 순천 군산 익산 경주 구미 안동 진주 통영 거제 충주 세종 파주 김포 하남"""
LANGUAGES = {
    "en": Language("arimo", "City", ["Visitors", "Sales", "Schools", "Parks", "Exports"], _CITIES.split()),
    "ko": Language("nanum-gothic", "지역", ["인구", "매출", "방문자", "학교", "수출"], _KOREAN_CITIES.split()),
}


def run(config: SynthConfig) -> str:
    out, language = Path(config.out).expanduser(), _language(config)
    require_vacant(out)
    font = FontProperties(fname=font_file(language.font), size=12)
    for folder in ("images", "targets"):
        (out / folder).mkdir(parents=True)
    with progress("Drawing", config.count) as bar:
        for number in range(config.count):
            # Seeded chart by chart, so a larger count only adds charts.
            chance, name = random.Random(f"{config.seed}/{number}"), f"{config.language}-{config.seed}-{number:07d}"
            table = _invent(language, chance)
            _draw(table, font, chance).savefig(out / "images" / f"{name}.png", dpi=DPI, metadata={"Software": None})
            write_text(out / "targets" / f"{name}.csv", table.to_csv())
            bar.advance()
    return f"Drew {plural(config.count, 'chart')} into {out}"


def _language(config: SynthConfig) -> Language:
    language = LANGUAGES[config.language]
    count = config.labels or len(language.labels)
    if count > len(language.labels):
        raise BadInput(f"--labels is {count}, and {config.language} has {len(language.labels)}. Ask for fewer.")
    measures = language.measures[: max(1, count // LABELS_PER_MEASURE)] if config.labels else language.measures
    language = replace(language, font=config.font or language.font, labels=language.labels[:count], measures=measures)
    if missing := missing_glyphs(
        language.font, "".join([language.category, *measures, *language.labels, "0123456789"])
    ):
        raise BadInput(
            f"--font {language.font} lacks {plural(len(missing), 'glyph')} that the labels need, such as "
            f"{missing[:5]!r}. "
            "Leave it out, or give a font for this language."
        )
    return language


def _invent(language: Language, chance: random.Random) -> Table:
    labels = chance.sample(language.labels, min(chance.randint(3, 5), len(language.labels)))
    rows = [(label, str(chance.randint(5, 99))) for label in labels]
    return Table([(language.category, chance.choice(language.measures)), *rows])


def _draw(table: Table, font: FontProperties, chance: random.Random) -> Figure:
    (category, measure), *rows = table.rows
    figure = Figure(figsize=(WIDTH / DPI, HEIGHT / DPI), dpi=DPI)
    axes = figure.add_axes((0.14, 0.23, 0.83, 0.73))
    bars = axes.bar([row[0] for row in rows], [int(row[1]) for row in rows], width=0.6, color=chance.choice(COLOURS))
    axes.bar_label(bars, [row[1] for row in rows], padding=2, fontproperties=font)
    axes.set_xlabel(category, fontproperties=font)
    axes.set_ylabel(measure, fontproperties=font)
    axes.margins(y=0.18)
    axes.locator_params(axis="y", integer=True, nbins=5)
    axes.spines[["top", "right"]].set_visible(False)
    for label in (*axes.get_xticklabels(), *axes.get_yticklabels()):
        label.set_fontproperties(font)
    return figure
