"""Whatever is done to a folder of results, in any order, nothing in it is lost and no input is touched."""

import itertools
import json
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test
from PIL import Image

from deplot_ft import Table
from deplot_ft.extract.results.folder import INCOMING, ResultsFolder
from tests import tiny

DIGITS = [(4, 2), (9, 0), (8, 8), (4, 2, 7), (1, 5, 3)]
DIGITS_OF = {tiny.draw(digits).tobytes(): digits for digits in DIGITS}
EDITIONS = st.lists(st.sampled_from(DIGITS), min_size=2, max_size=3)
KILLS = st.none() | st.integers(0, 14)
ANY = st.integers(0, 20)


class Seen(NamedTuple):
    digits: tuple
    rows: tuple
    status: str

    @property
    def is_work(self):
        return self.status == "accepted" or any(row[0].startswith("mine") for row in self.rows)


def look(out):
    """As `train` and `evaluate` do, without mending anything."""
    folder = ResultsFolder(out)
    return {
        entry.name: Seen(
            DIGITS_OF[Image.open(folder.picture_file(entry)).tobytes()], folder.table(entry).rows, folder.status(entry)
        )
        for entry in folder.entries.values()
    }


def killed(work, out, changes):
    """Does the work in another process, which is killed as it is about to change the folder once more than that."""
    if not (child := os.fork()):
        left = itertools.count(changes, -1)

        def count(event, arguments):
            is_change = event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & os.O_WRONLY)
            if is_change and str(arguments[0]).startswith(str(out)) and not next(left):
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(count)
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


class Sessions(RuleBasedStateMachine):
    """A document of several pages and an image, which change, and the folder that they are read into."""

    def __init__(self, cli, models, base):
        super().__init__()
        self.cli, self.models, self.home = cli, models, Path(tempfile.mkdtemp(dir=base))
        self.out, self.serial, self.charts = self.home / "out", itertools.count(), {}

    @initialize(pages=EDITIONS, image=st.sampled_from(DIGITS))
    def begin(self, pages, image):
        self.write_sources(pages, image)
        self.predict("trained", "sources", None)

    def write_sources(self, pages, image):
        first, *rest = map(tiny.draw, pages)
        first.save(self.home / "doc.tif", save_all=True, append_images=rest, description=str(next(self.serial)))
        tiny.draw(image).save(self.home / "image.png")
        self.charts = {"image": image} | {f"doc.tif-p{page}-1": digits for page, digits in enumerate(pages, start=1)}

    @rule(
        pages=EDITIONS,
        image=st.sampled_from(DIGITS),
        model=st.sampled_from(["trained", "untrained", "failing"]),
        given=st.sampled_from(["sources", "page 2", "everything"]),
        kill=KILLS,
    )
    def predict_a_new_edition(self, pages, image, model, given, kill):
        self.write_sources(pages, image)
        self.predict(model, given, kill)

    @rule(
        model=st.sampled_from(["trained", "untrained", "failing"]),
        given=st.sampled_from(["sources", "page 2", "own pictures", "everything"]),
        kill=KILLS,
    )
    def predict(self, model, given, kill):
        sources, own = [self.home / "doc.tif", self.home / "image.png"], sorted(self.out.glob("*.png"))
        if self.is_amid_a_change():  # Its files are not all in place for a shell to name.
            own = []
        paths = {"own pictures": own or sources, "everything": sources + own}.get(given, sources)
        words = [*paths, "--out", self.out, "--model", self.models[model], "--max-tokens", 24, "--fast"]
        words += ["--pages", 2] * (given == "page 2")
        before, inputs, was_killed = look(self.out), {path: path.read_bytes() for path in paths}, False
        if kill is None:
            finished = self.cli("predict", *words)
            assert finished.status == 0 or (model == "failing" and finished.status == 2), finished.err
        else:
            was_killed = killed(lambda: self.cli("predict", *words), self.out, kill)

        after = look(self.out)
        assert inputs == {path: path.read_bytes() for path in paths}
        assert {seen for seen in before.values() if seen.is_work} <= set(after.values())
        for name, seen in before.items():
            place = name.partition("~")[0]
            successors = [after[each].digits for each in after if each.partition("~")[0] == place]
            is_replaced = self.charts.get(place) in successors or seen.digits in successors
            assert seen in after.values() or is_replaced, f"{name} is lost"
        if model == "failing":
            assert {seen[:2] for seen in after.values()} <= {seen[:2] for seen in before.values()}
        for seen in after.values():
            labels = [row[0] for row in seen.rows if row[0].startswith("mine")]
            assert all(label.endswith(str(seen.digits)) for label in labels), "an edit is with another picture"
        if not was_killed:
            self.is_whole()
        if not was_killed and model == "trained" and given in ("sources", "everything"):
            folder = ResultsFolder(self.out)
            for place, digits in self.charts.items():
                seen = after[folder.at(place).name]
                assert seen.digits == digits and (seen.is_work or seen.rows == tiny.table(digits).rows)
        self.was_killed = was_killed

    def is_amid_a_change(self):
        return any(self.out.glob(f"{INCOMING}/*"))

    def is_whole(self):
        lines = [json.loads(line) for line in (self.out / "predictions.jsonl").read_text().splitlines()]
        assert sorted(f"{line['name']}.csv" for line in lines) == sorted(file.name for file in self.out.glob("*.csv"))
        assert {self.out / line["image"] for line in lines} == set(self.out.rglob("*.png"))

    def chosen(self, which):
        names = sorted(now := look(self.out))
        name = names[which % len(names)]
        return name, Table([("k", "v"), (f"mine {next(self.serial)} {now[name].digits}", "1")])

    @precondition(lambda self: not self.is_amid_a_change())
    @rule(which=ANY)
    def edit_by_hand(self, which):
        name, table = self.chosen(which)
        (self.out / f"{name}.csv").write_text(table.to_csv(), newline="\r\n")
        assert look(self.out)[name].rows == table.rows

    @rule(which=ANY, edits=st.booleans(), status=st.sampled_from(["accepted", "rejected", "undecided"]), kill=KILLS)
    def review(self, which, edits, status, kill):
        (name, table), before = self.chosen(which), look(self.out)

        def work():
            with ResultsFolder.claimed(self.out) as folder:
                (entry,) = [entry for entry in folder.entries.values() if entry.name == name]
                if edits:
                    folder.save(entry, table)
                folder.decide(entry, status)

        was_killed = work() if kill is None else killed(work, self.out, kill)
        after, was = look(self.out), before.pop(name)
        now, wanted = after.pop(name), Seen(was.digits, table.rows if edits else was.rows, status)
        assert after == before
        assert now == wanted or (was_killed and now in (was, wanted._replace(status=was.status)))

    @rule()
    def move(self):
        before = look(self.out)
        self.out = self.out.rename(self.home / f"moved-{next(self.serial)}")
        assert look(self.out) == before


@pytest.fixture
def sessions(cli, trained, untrained, tmp_path):
    failing = shutil.copytree(trained, tmp_path / "failing")
    os.truncate(failing / "model.safetensors", 1000)
    return lambda: Sessions(cli, {"trained": trained, "untrained": untrained, "failing": failing}, tmp_path)


@pytest.mark.parametrize("examples", [3, pytest.param(60, marks=pytest.mark.slow)])
def test_no_order_of_events_loses_a_table_an_edit_or_an_input(sessions, examples):
    limits = settings(max_examples=examples, stateful_step_count=12, phases=[Phase.generate])
    run_state_machine_as_test(sessions, settings=limits)


@pytest.mark.slow
def test_a_kill_at_any_moment_while_tables_swap_and_are_replaced_loses_nothing(sessions):
    for kill in itertools.count():
        (session := sessions()).begin(DIGITS[:3], DIGITS[3])
        session.review(0, True, "accepted", None)
        session.edit_by_hand(1)
        session.predict_a_new_edition([DIGITS[1], DIGITS[0], DIGITS[4]], DIGITS[2], "trained", "sources", kill)
        was_killed = session.was_killed
        session.predict("trained", "sources", None)
        assert len(look(session.out)) == 4
        if not was_killed:
            break
    assert kill > 20


def test_an_edit_between_a_kill_and_the_next_run_is_set_aside_and_not_given_to_another_chart(sessions, caplog):
    (session := sessions()).begin(DIGITS[:2], DIGITS[2])
    for kill in itertools.count():
        session.predict_a_new_edition(DIGITS[1::-1], DIGITS[2], "trained", "sources", kill)
        assert session.was_killed
        if look(session.out)["doc.tif-p1-1"].digits == DIGITS[1]:
            break
    (session.out / "doc.tif-p1-1.csv").write_text("k,v\nlate,1\n")
    with ResultsFolder.claimed(session.out):
        (aside,) = session.out.glob("yours-*.csv")
    assert aside.read_text() == "k,v\nlate,1\n" and aside.name in caplog.text
    assert look(session.out)["doc.tif-p1-1"].rows == tiny.table(DIGITS[1]).rows
