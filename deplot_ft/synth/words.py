"""The words that invented charts are labelled with."""

from dataclasses import dataclass, replace
from pathlib import Path

from deplot_ft.errors import BadInput
from deplot_ft.files import read_text
from deplot_ft.tables.table import clean_cell

FEWEST_WORDS, LONGEST_WORD = 4, 40
LABELS_PER_MEASURE = 8


@dataclass(frozen=True)
class Words:
    topics: dict[str, list[str]]
    """Row labels, under the title of their axis."""
    measures: list[str]
    series: list[list[str]]
    """Groups of names that share a legend."""
    year: str | None
    title: str

    @property
    def labels(self) -> list[str]:
        return [label for labels in self.topics.values() for label in labels]

    @property
    def text(self) -> str:
        """Every character that a chart may show."""
        names = [*self.topics, *self.labels, *self.measures, *(name for group in self.series for name in group)]
        return "".join([*names, self.year or "", self.title.format(category="", measure=""), "0123456789.-%"])

    def first(self, count: int) -> "Words":
        """Only so many row labels, and fewer measures to go with them."""
        if count > len(self.labels):
            raise BadInput(f"--labels is {count}, and the word list has {len(self.labels)}. Ask for fewer.")
        kept = set(self.labels[:count])
        topics = {name: [label for label in labels if label in kept] for name, labels in self.topics.items()}
        return replace(
            self,
            topics={name: labels for name, labels in topics.items() if len(labels) > 1},
            measures=self.measures[: max(1, count // LABELS_PER_MEASURE)],
        )


def read_words(path: Path) -> Words:
    """The user's own list, one label a line. It names the axes and the series too, so no other language shows."""
    labels: dict[str, str] = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        label = clean_cell(line)
        if "\t" in line.strip() or "\0" in line or len(label) > LONGEST_WORD:
            raise BadInput(
                f"--words {path}, line {number}, is not one label of at most {LONGEST_WORD} characters. "
                "Give UTF-8 text with one label a line."
            )
        if label:
            labels.setdefault(label.casefold(), label)  # The metrics ignore letter case.
    if len(labels) < FEWEST_WORDS:
        raise BadInput(
            f"--words {path} has {len(labels)} different lines. Give {FEWEST_WORDS} or more labels, one a line."
        )
    words = list(labels.values())
    return Words({"": words}, words, [words], None, "{measure}")


def _each(text: str) -> list[str]:
    return [word.replace("_", " ") for word in text.split()]


LANGUAGES = {
    "en": Words(
        {
            "City": _each("""Oslo Lima Cairo Delhi Paris Tokyo Quito Rome Berlin Madrid Lisbon Dublin Vienna Prague
                Athens Warsaw Ankara Nairobi Lagos Accra Dakar Tunis Hanoi Manila Jakarta Seoul Sydney Perth Ottawa
                Boston Denver Austin Havana Bogota Riga Sofia Zurich Milan Porto Osaka"""),
            "Country": _each("""Brazil Canada Chile China Denmark Egypt France Germany Ghana India Italy Japan Kenya
                Mexico Norway Peru Poland Spain Sweden Turkey New_Zealand South_Africa United_States Sri_Lanka"""),
            "Industry": _each("""Farming Mining Energy Retail Finance Health Tourism Media Software Transport Education
                Housing Insurance Textiles Chemicals Real_estate Public_sector Food_and_drink Other"""),
            "Product": _each("""Coffee Tea Rice Wheat Sugar Cotton Steel Copper Timber Phones Laptops Books Toys Shoes
                Bicycles Furniture Olive_oil Soft_drinks Video_games"""),
        },
        _each("""Visitors Sales Schools Parks Exports Population Revenue Output Employees Growth Market_share
            Average_price Number_of_users Share_of_respondents Value_in_million_euros Spending_per_person"""),
        [
            _each(group)
            for group in (
                "Men Women Children",
                "Exports Imports Stock",
                "Plan Actual Forecast",
                "Urban Rural Coastal",
                "Online In_store By_phone",
                "Agree Disagree Not_sure",
                "2019 2020 2021 2022",
            )
        ],
        "Year",
        "{measure} by {category}",
    ),
    "ko": Words(
        {
            "지역": _each("""서울 부산 대구 인천 광주 대전 울산 제주 수원 성남 고양 용인 창원 청주 전주 천안
                김해 포항 평택 춘천 강릉 속초 목포 여수"""),
            "국가": _each("한국 미국 일본 중국 영국 독일 프랑스 캐나다 호주 인도 브라질 멕시코 스페인 베트남"),
            "산업": _each("농업 건설 금융 교육 의료 관광 운송 통신 유통 에너지 반도체 자동차 부동산"),
            "품목": _each("사과 포도 딸기 감자 양파 마늘 배추 우유 커피 라면 계란 고등어 토마토"),
        },
        _each("인구 매출 방문자 생산량 수출 비율 가격 증가율"),
        [_each(group) for group in ("남성 여성 아동", "계획 실적 전망", "상반기 하반기 평균")],
        "연도",
        "{category}별 {measure}",
    ),
}
