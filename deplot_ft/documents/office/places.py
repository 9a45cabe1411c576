"""Every place in an Office file where a reader would see a chart or a picture."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal
from xml.etree.ElementTree import Element

from deplot_ft.documents.chart import Box
from deplot_ft.documents.found import View
from deplot_ft.support.errors import BadRecord
from deplot_ft.tables.package import Link, Package, damage_as_bad_record, is_on, link_id

Kind = Literal["chart", "picture", "other", "damaged"]
_KINDS: dict[str, Kind] = {"chart": "chart", "image": "picture"}
_OTHERS = {
    "chartEx": "a kind of chart from Office 2016, such as a waterfall",
    "oleObject": "an embedded object",
    "package": "an embedded object",
    "aFChunk": "an embedded document",
}
# Parts that are shown with the part that links to them.
_SHOWN_WITH = (
    *("drawing", "vmlDrawing", "chartUserShapes", "diagramData", "notesSlide", "slideLayout", "slideMaster"),
    *("header", "footer", "footnotes", "endnotes", "richValueRel", "cellImage"),
)
_DELETED = ("del", "moveFrom")
_SHAPES = ("pic", "sp", "grpSp", "graphicFrame", "wsp", "wgp", "inline", "anchor")


@dataclass(frozen=True)
class Drawing:
    kind: Kind = "other"
    part: str = ""
    page: int | None = None
    box: Box | None = None
    view: View = View()  # noqa: RUF009
    is_hidden: bool = False
    what: str = ""
    """Why it cannot be read."""


def drawings(package: Package) -> Iterator[Drawing]:
    """In the order of slides, text or sheets. A part that several pages share comes with the first of them."""
    main = package.main_part
    root, links, walk = package.xml(main), package.links(main), _Walk(package)
    if (size := root.find("{*}sldSz")) is not None:
        walk.slide_size = int(size.attrib["cx"]), int(size.attrib["cy"])
    for page, entry in enumerate([*root.iterfind("{*}sldIdLst/*"), *root.iterfind("{*}sheets/*")], start=1):
        if link := links.get(link_id(entry) or ""):  # A macro module is listed as a sheet without a part.
            yield from walk.part(link.part, Drawing(page=page, is_hidden=entry.get("state", "visible") != "visible"))
    yield from walk.part(main, Drawing())


class _Walk:
    def __init__(self, package: Package) -> None:
        self.package, self.seen = package, set[tuple[str, bool]]()
        self.slide_size: tuple[int, int] | None = None

    def part(self, part: str, around: Drawing) -> Iterator[Drawing]:
        if {(part, False), (part, around.is_hidden)} & self.seen:
            return
        self.seen.add((part, around.is_hidden))
        try:
            with damage_as_bad_record():
                links = self.package.links(part)
                # Most sheets link to no picture, and may be far larger than the limit for a part that we parse.
                if self.package.is_sheet(part) and not any(link.kind in (*_KINDS, *_OTHERS) for link in links.values()):
                    found = []
                elif not links:
                    return
                else:
                    root = self.package.xml(part)
                    around = replace(around, is_hidden=around.is_hidden or root.get("show") in ("0", "false"))
                    found = list(self._element(root, links, around))
        except BadRecord as error:
            yield replace(around, kind="damaged", part=part, what=str(error))
            return
        for drawing in found:
            yield drawing
            if drawing.kind == "chart":
                yield from self._shown_with(drawing.part, replace(drawing, box=None))
        yield from self._shown_with(part, around)

    def _shown_with(self, part: str, around: Drawing) -> Iterator[Drawing]:
        for link in self.package.links(part).values():
            # A master links back to all its layouts, and the presentation to all its masters.
            is_unused = link.kind.startswith("slide") and (around.page is None or "master" in part.lower())
            if link.kind in _SHOWN_WITH and not is_unused and not link.is_external:
                yield from self.part(link.part, around)

    def _element(self, element: Element, links: dict[str, Link], around: Drawing) -> Iterator[Drawing]:
        tag = element.tag.rpartition("}")[2]
        if tag == "AlternateContent":
            yield from self._one_of(element, links, around)
            return
        if tag in _DELETED or _is_marked_hidden(element, tag):
            around = replace(around, is_hidden=True)
        if tag in _SHAPES:
            around = self._placed(element, tag, around)
        if (crop := element.find("{*}srcRect")) is not None or tag == "imagedata":
            around = replace(around, view=around.view._replace(cut=_cut(element if crop is None else crop)))
        link = links.get(link_id(element) or "")
        if link and link.kind in _OTHERS:  # And not its children, which hold a picture of the same thing.
            yield replace(around, kind="other", part=link.part, what=f"is {_OTHERS[link.kind]}")
        elif link and link.kind in _KINDS:
            if link.is_external or not self.package.holds(link.part):
                kind: Kind = "damaged" if link.kind == "chart" else "other"
                yield replace(around, kind=kind, part=link.part, what="is linked, and is not in the file")
            else:
                yield replace(around, kind=_KINDS[link.kind], part=link.part)
        else:
            for child in element:
                yield from self._element(child, links, around)

    def _one_of(self, choices: Element, links: dict[str, Link], around: Drawing) -> Iterator[Drawing]:
        """The same thing for newer and older programs. Of a chart that we cannot read, the older have a picture."""
        found = [list(self._element(choice, links, around)) for choice in choices]
        readable = (each for each in found if any(drawing.kind in ("chart", "picture") for drawing in each))
        yield from next(readable, None) or next(filter(None, found), [])

    def _placed(self, shape: Element, tag: str, around: Drawing) -> Drawing:
        frames = (shape.find(path) for path in ("{*}xfrm", "{*}spPr/{*}xfrm", "{*}grpSpPr/{*}xfrm"))
        if (frame := next((each for each in frames if each is not None), None)) is None:
            return around
        degrees, (across, down) = int(frame.get("rot", 0)) / 60_000, (is_on(frame, name) for name in ("flipH", "flipV"))
        if tag == "graphicFrame":  # Office turns no chart.
            degrees, across, down = 0, False, False
        # A flip from top to bottom is one from side to side, and half a turn. A mirrored group reverses its turns.
        turn = (degrees + 180 * down) * (-1 if around.view.is_mirrored else 1)
        view = View(degrees=(around.view.degrees + turn) % 360, is_mirrored=around.view.is_mirrored ^ across ^ down)
        corner, size = frame.find("{*}off"), frame.find("{*}ext")
        if around.box or not self.slide_size or corner is None or size is None:
            return replace(around, view=view)  # Inside a group, the group's box stands for it.
        x, y, width, height = (
            int(each.attrib[n]) for each, n in zip((corner, corner, size, size), ("x", "y", "cx", "cy"), strict=True)
        )
        edges = (x, y, x + width, y + height)
        left, top, right, bottom = (
            round(min(1, max(0, edge / self.slide_size[n % 2])), 4) for n, edge in enumerate(edges)
        )
        return replace(around, view=view, box=(left, top, right, bottom) if right > left and bottom > top else None)


def _is_marked_hidden(element: Element, tag: str) -> bool:
    if tag == "r" and (vanish := element.find("{*}rPr/{*}vanish")) is not None:
        return not {"0", "false", "off"} & {*vanish.attrib.values()}
    if tag == "tr":
        return element.find("{*}trPr/{*}del") is not None
    return tag in _SHAPES and any(is_on(element.find(path), "hidden") for path in ("*/{*}cNvPr", "{*}docPr"))


def _cut(crop: Element) -> Box:
    """DrawingML counts in 100,000ths or in percent. The older VML has fractions, or 65,536ths that end in f."""

    def share(side: str) -> float:
        if (old := crop.get(f"crop{side}")) is not None:
            return float(old[:-1]) / 65_536 if old.endswith("f") else float(old)
        text = crop.get(side[0], "0")
        return float(text[:-1]) / 100 if text.endswith("%") else int(text) / 100_000

    left, top, right, bottom = (max(0.0, share(side)) for side in ("left", "top", "right", "bottom"))
    return left, top, right, bottom
