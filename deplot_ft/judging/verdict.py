"""Evidence to verdict: for one evaluation alone, and for the evaluations of a run."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from deplot_ft.judging import thresholds
from deplot_ft.judging.evidence import Evidence, SwapProbe
from deplot_ft.judging.findings import Finding, Judgement, Verdict
from deplot_ft.judging.symptoms import DESCRIPTIONS


@dataclass(frozen=True)
class ScoreSummary:
    """What a run remembers of one evaluation."""

    step: int
    score: float
    merit: float
    """What best/ is chosen by: the user's metric, or else the score."""
    loss: float
    gain: float
    sees: bool
    in_trouble: bool = False


@dataclass(frozen=True)
class RunSoFar:
    step: int
    history: Sequence[ScoreSummary]
    is_last: bool
    must_memorise: bool = False


def judge(evidence: Evidence, known: Sequence[Finding] = (), run: RunSoFar | None = None) -> Judgement:
    """The one place where a verdict is decided. `known` has the findings of checks that need more than the outputs.

    Outside a run, gibberish is broken. Inside one it is normal early on: what breaks a run is getting much worse.
    """
    probe, poor = evidence.probe, evidence.score < thresholds.PASSING_SCORE
    conclusive = evidence.distinct_references >= thresholds.MIN_DISTINCT_REFERENCES
    trends, symptoms = _lasting_trends(evidence, run) if run else [], _symptom_findings(evidence)
    if not run and _is_gibberish(evidence):
        symptoms = [finding.as_fatal() for finding in symptoms]
    findings = [*known, *trends, *symptoms]
    if probe and not math.isfinite(probe.own_loss):
        findings.insert(0, Finding("non_finite", f"The validation loss is {probe.own_loss}.", fatal=True))
    elif probe and conclusive and poor and not probe.image_helps and not trends:
        findings.append(_why_images_do_not_help(evidence, probe))
    if not conclusive:
        findings.append(Finding("few_references", f"There are {evidence.distinct_references} different references."))
    elif poor and not findings:
        findings.append(Finding("low_score", f"{evidence.score_name} is {evidence.score:.1f}."))

    if run and run.must_memorise and evidence.is_exact and not known:
        return Judgement("pass")
    if run and run.must_memorise and run.is_last and not evidence.is_exact:
        wrong = next(outcome for outcome in evidence.outcomes if outcome.scores["exact_match"] < 100)
        share = f"Only {evidence.scores['exact_match']:.0f}% of the samples came back exactly; {wrong.name} did not."
        findings.insert(0, Finding("overfit_failed", share, wrong.text, fatal=True))

    verdict: Verdict
    if any(finding.fatal for finding in findings):
        verdict = "broken"
    elif not conclusive:
        verdict = "inconclusive"
    elif poor or trends or _is_gibberish(evidence) or _symptom_share(evidence) >= thresholds.TROUBLING_SHARE:
        verdict = "immature"
    else:
        verdict = "pass"
    return Judgement(verdict, sorted(findings, key=lambda finding: not finding.fatal))


def summarise(evidence: Evidence, run: RunSoFar) -> ScoreSummary:
    probe, merit = evidence.probe, evidence.scores.get("custom", evidence.score)
    assert probe
    trends = _trend_findings(evidence, probe, run.history)
    in_trouble = bool(trends) and not _is_recovering(evidence, probe, run.history[-1])
    return ScoreSummary(run.step, evidence.score, merit, probe.own_loss, probe.gain, probe.image_helps, in_trouble)


def _lasting_trends(evidence: Evidence, run: RunSoFar) -> list[Finding]:
    assert evidence.probe
    since = min(
        (earlier.step for earlier in takewhile(lambda s: s.in_trouble, reversed(run.history))), default=run.step
    )
    lasts = summarise(evidence, run).in_trouble and (run.is_last or run.step - since >= thresholds.LASTING_STEPS)
    return [replace(finding, fatal=lasts) for finding in _trend_findings(evidence, evidence.probe, run.history)]


def _why_images_do_not_help(evidence: Evidence, probe: SwapProbe) -> Finding:
    outcomes = evidence.outcomes
    is_varied = (
        len({outcome.text for outcome in outcomes}) >= thresholds.MISPAIRED_VARIETY * evidence.distinct_references
    )
    is_sure = statistics.fmean(o.prediction.confidence or 0 for o in outcomes) >= thresholds.MISPAIRED_CONFIDENCE
    if is_varied and is_sure and _symptom_share(evidence) < thresholds.TROUBLING_SHARE:
        return Finding(
            "mispaired",
            f"The model reads a different, well-formed table from each image, but not the reference. {probe} "
            f"The reference of {outcomes[0].name} is not what it read.",
            outcomes[0].text,
        )
    return Finding("blind", str(probe))


def _trend_findings(evidence: Evidence, probe: SwapProbe, history: Sequence[ScoreSummary]) -> list[Finding]:
    if not history or evidence.distinct_references < thresholds.MIN_DISTINCT_REFERENCES:
        return []
    findings = []
    example = min(evidence.outcomes, key=lambda outcome: outcome.scores["score"]).text
    sharpest = max(history, key=lambda reading: reading.sees * reading.gain)
    if (
        sharpest.sees
        and sharpest.gain >= thresholds.BLIND_FROM_GAIN
        and probe.gain < thresholds.BLIND_RATIO * sharpest.gain
    ):
        then = f"At step {sharpest.step} the right images lowered it by {sharpest.gain:.0%}; now by {probe.gain:z.0%}."
        findings.append(Finding("went_blind", f"{probe} {then}", example))
    # A blind model can score by guessing, and losing that is no collapse.
    best = max(history, key=lambda reading: reading.sees * reading.score)
    has_learnt = best.sees and best.score >= thresholds.COLLAPSE_FROM_SCORE
    if has_learnt and evidence.score < thresholds.COLLAPSE_RATIO * best.score:
        fall = f"{evidence.score_name} fell from {best.score:.1f} at step {best.step} to {evidence.score:.1f}."
        findings.append(Finding("score_collapsed", fall, example))
    if not has_learnt and not probe.image_helps and probe.own_loss > thresholds.DIVERGED_RATIO * history[0].loss:
        rise = f"The validation loss rose from {history[0].loss:.2f} to {probe.own_loss:.2f}."
        findings.append(Finding("diverged", rise, example))
    return findings


def _is_recovering(evidence: Evidence, probe: SwapProbe, previous: ScoreSummary) -> bool:
    sees_more = probe.gain >= max(previous.gain, 0) + thresholds.RECOVERY_GAIN
    scores_more = evidence.score >= previous.score + thresholds.RECOVERY_POINTS
    return probe.image_helps and (sees_more or scores_more)  # A blind model's score rises and falls with its guesses.


def _symptom_share(evidence: Evidence) -> float:
    return statistics.fmean(map(bool, evidence.symptoms))


def _is_gibberish(evidence: Evidence) -> bool:
    sick = sum(map(bool, evidence.symptoms))
    needed = max(thresholds.MIN_GIBBERISH_OUTPUTS, thresholds.GIBBERISH_SHARE * len(evidence.outcomes))
    return sick >= needed or _same_output(evidence) is not None


def _symptom_findings(evidence: Evidence) -> list[Finding]:
    count = len(evidence.outcomes)
    shown_by = defaultdict(list)
    for outcome, codes in zip(evidence.outcomes, evidence.symptoms, strict=True):
        for code in codes:
            shown_by[code].append(outcome)
    findings = [
        Finding(
            code,
            f"{len(outcomes)} of {count} outputs {DESCRIPTIONS[code]}, such as {outcomes[0].name}.",
            outcomes[0].text,
        )
        for code, outcomes in sorted(shown_by.items(), key=lambda item: -len(item[1]))
        if len(outcomes) >= thresholds.NOTABLE_SHARE * count or _is_gibberish(evidence)
    ]
    return [*filter(None, [_same_output(evidence)]), *findings]


def _same_output(evidence: Evidence) -> Finding | None:
    if evidence.distinct_references < thresholds.MIN_DISTINCT_REFERENCES:
        return None
    references_of = defaultdict(set)
    for outcome in evidence.outcomes:
        references_of[outcome.text].add(outcome.reference)
    text, references = max(references_of.items(), key=lambda item: len(item[1]))
    if len(references) <= thresholds.SAME_OUTPUT_SHARE * evidence.distinct_references:
        return None
    return Finding("same_output", f"{len(references)} charts with different tables all get the same output.", text)
