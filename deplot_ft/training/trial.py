"""`train --plan`: the run itself, cut to a few steps and a few validation charts, in a scratch folder."""

from contextlib import closing
from pathlib import Path

from deplot_ft.data.records import Records
from deplot_ft.training.plan import make_plan
from deplot_ft.training.result import Plan
from deplot_ft.training.trainer import Trainer

CHARTS_A_PROCESS = 16
QUICK_EVALUATION_SECONDS = 30


class Trial(Trainer):
    def plan(self, sample: Records | None, out: Path) -> Plan:
        validation = self.validator.records
        self.validator.records = validation.sample(CHARTS_A_PROCESS * self.world.size, seed=0)
        self.begin(sample)
        for stretch in self.schedule.stretches(self.state.step):
            with closing(self.stepper):
                for step in stretch:
                    self.world.together(self.stop.check)
                    with self.pace.timing_step(step):
                        self.log.step(self.stepper.step(step))
                    if self.world.gather(self.pace.has_measured(stretch))[0]:
                        break

        # The rest has the optimizer's state beside it, which is when a run needs the most memory.
        if self.world.gather(self.pace.seconds["examine"][-1] < QUICK_EVALUATION_SECONDS)[0]:
            self.validator.records, self.state.references = validation, None
        validated = self.validator.validate()
        with self.pace.timing("report"):
            self.log.validation(validated)
        self.save()
        self.export(self.folder.best, verify=True)
        return make_plan(self.pace, out)
