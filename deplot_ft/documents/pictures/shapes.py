"""What a picture is made of: lines of text, drawings, and areas of one colour. Boxes are left, top, right, bottom."""

from functools import cached_property

import numpy as np
from scipy import ndimage

EDGE = 18  # Grey levels between neighbours. Faint grid lines have just more, and JPEG's noise just less.
SMOOTH = 6
_ALL_NEIGHBOURS = np.ones((3, 3), bool)


def boxes_of(labels: np.ndarray) -> np.ndarray:
    found = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(labels)]
    return np.array(found, int).reshape(-1, 4)


def pieces(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's piece, counted from 1, and each piece's box."""
    labels = ndimage.label(mask, _ALL_NEIGHBOURS)[0]
    return labels, boxes_of(labels)


def sizes(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1]


def area(boxes: np.ndarray) -> np.ndarray:
    return np.multiply(*sizes(boxes))


def around(*boxes: np.ndarray) -> np.ndarray:
    stacked = np.vstack(boxes)
    return np.concatenate([stacked[:, :2].min(0), stacked[:, 2:].max(0)])


def gaps(boxes: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Across and down. Negative by as much as they overlap."""
    apart = np.maximum(boxes[..., :2], box[..., :2]) - np.minimum(boxes[..., 2:], box[..., 2:])
    return apart[..., 0], apart[..., 1]


def within(boxes: np.ndarray, box: np.ndarray, slack: float = 2) -> np.ndarray:
    return (boxes[..., :2] >= box[..., :2] - slack).all(-1) & (boxes[..., 2:] <= box[..., 2:] + slack).all(-1)


def part(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    return pixels[box[1] : box[3], box[0] : box[2]]


def opened(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """What is left where a box of this height and width fits."""
    return ndimage.maximum_filter(ndimage.minimum_filter(mask, size, mode="constant"), size)


class Shapes:
    def __init__(self, pixels: np.ndarray, tallest_text: int) -> None:
        self.pixels, self.tallest_text = pixels, tallest_text
        self.change = np.zeros(pixels.shape[:2], np.uint8)
        for channel in np.ascontiguousarray(pixels.transpose(2, 0, 1)):
            for later, earlier in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
                step = np.maximum(channel[later], channel[earlier]) - np.minimum(channel[later], channel[earlier])
                np.maximum(self.change[later], step, out=self.change[later])
        self.edges = self.change > EDGE
        self.piece_at, self.pieces = pieces(self.edges)
        width, height = sizes(self.pieces)
        is_rule = (np.minimum(width, height) <= 4) & (np.maximum(width, height) > tallest_text)
        is_dense = np.bincount(self.piece_at.ravel())[1:] > 0.35 * width * height
        self.is_text = (height <= tallest_text) & ((width <= 4 * tallest_text) | (is_dense & (height > 8))) & ~is_rule
        # A word that is set on its side.
        self.is_text |= (width <= tallest_text / 2) & (height <= 2 * tallest_text) & ~is_rule
        self.drawings = self.pieces[~self.is_text]

    @cached_property
    def text_height(self) -> float:
        heights = sizes(self.pieces[self.is_text])[1]
        return float(np.percentile(heights[heights > 4], 70)) if (heights > 4).any() else self.tallest_text / 3

    @cached_property
    def lines(self) -> np.ndarray:
        """Of text: words that follow each other."""
        mask, reach = np.zeros(self.edges.shape, bool), round(0.4 * self.text_height)
        for left, top, right, bottom in self.pieces[self.is_text].tolist():
            inset = (bottom - top) // 4  # Or one line's tails would join it to the next.
            mask[top + inset : bottom - inset, max(0, left - reach) : right + reach] = True
        line_at = ndimage.label(mask)[0]
        text = self.pieces[self.is_text]
        own = line_at[(text[:, 1] + text[:, 3]) // 2, (text[:, 0] + text[:, 2]) // 2]
        lines = np.tile([[2**30, 2**30, 0, 0]], (line_at.max() + 1, 1))
        np.minimum.at(lines[:, :2], own, text[:, :2])
        np.maximum.at(lines[:, 2:], own, text[:, 2:])
        return lines[np.minimum(*sizes(lines)) > 3]

    @cached_property
    def is_prose(self) -> np.ndarray:
        """Marks the lines of paragraphs: long ones that are stacked closely, and the short one that ends them."""
        lines, (width, height) = self.lines, sizes(self.lines)
        is_long = width > 16 * np.maximum(height, self.text_height)
        long = lines[is_long][:2000]
        across, down = gaps(lines[:, None], long)
        is_near = (down < 0.9 * self.text_height) & (-across > 0.8 * np.minimum(width[:, None], sizes(long)[0]))
        is_inner = is_near[is_long][:2000].sum(1) > 2  # Itself, and one on either side.
        is_prose = (is_near & is_inner).any(1)
        return is_prose | (is_near & is_prose[is_long][:2000]).any(1)

    @cached_property
    def areas(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pixel's area of one colour, counted from 1; their boxes; and their sizes, with 0 for the paper's."""
        area_at = ndimage.label(~self.edges)[0]
        counts = np.bincount(area_at.ravel())[1:]
        if not len(counts):
            return area_at, np.empty((0, 4), int), counts
        any_pixel = np.zeros(len(counts) + 1, int)
        any_pixel[area_at.ravel()] = np.arange(area_at.size)
        colours = self.pixels.reshape(-1, 3)[any_pixel].astype(int)
        is_paper = np.abs(colours[1:] - colours[1 + counts.argmax()]).max(1) <= 8
        return area_at, boxes_of(area_at), np.where(is_paper | (colours[1:].min(1) > 246), 0, counts)

    def is_photo(self, box: np.ndarray) -> bool:
        """Drawn pictures are mostly of a few flat colours."""
        coarse = part(self.pixels, box)[::3, ::3].reshape(-1, 3) // 16
        commonest = np.sort(np.bincount(coarse.astype(int) @ (256, 16, 1)))[-10:].sum() / len(coarse)
        return bool((part(self.change, box) <= SMOOTH).mean() < 0.4 or commonest < 0.6)
