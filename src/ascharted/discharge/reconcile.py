"""Medication reconciliation: what became of each drug between admission and discharge, and why."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from ascharted.clinical.drugs import is_high_risk
from ascharted.clinical.facts import AnyFact, Dosing, ListRule, Order
from ascharted.core.source import Span
from ascharted.core.statement import Flag, Severity, Statement, flag
from ascharted.discharge.draft import TAKEN_HOME, Change, Medication, SetAside
from ascharted.discharge.orders import (
    TAKING,
    as_one_schedule,
    by_product,
    completed,
    differs,
    in_time_order,
    is_local,
    share_an_ingredient,
    wording,
)

LASTING = {"vitamin k antagonist", "direct oral anticoagulant", "p2y12 inhibitor", "thyroid hormone"}
TITRATED = {"insulins", "vitamin k antagonist", "systemic corticosteroid", "heparins", "opioid", "benzodiazepine"}
WARD_ROUTE = re.compile(r"(?i)i\.?v|intraven|\bim\b")
OUTLASTS_THE_STAY = re.compile(
    r"(?i)discharge|\b(?:gp|pcp|clinic|outpatient|follow|review|seen|sees|opd|weeks?|months?|\d/52)\b"
)


@dataclass
class Reconciliation:
    medications: list[Medication] = field(default_factory=list)
    taken_home: list[Order] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    unplaced: list[Statement] = field(default_factory=list)
    has_home_list: bool = False
    has_discharge_list: bool = False


@dataclass
class History:
    """Every order for one product, each stage in time order."""

    home: list[Order]
    ward: list[Order]
    discharge: list[Order]


def reconcile(facts: Sequence[AnyFact]) -> Reconciliation:
    return _Reconciler(facts).run()


class _Reconciler:
    def __init__(self, facts: Sequence[AnyFact]) -> None:
        self.orders = in_time_order(fact for fact in facts if isinstance(fact, Order))
        self.rules = {(fact.stage, fact.says): fact for fact in facts if isinstance(fact, ListRule)}
        live = [order for order in self.orders if order.act != "cancel"]
        self.home_listed = any(o.stage == "home" and o.listed for o in live) or ("home", "none") in self.rules
        self.discharge_listed = sum(o.stage == "discharge" and o.listed and o.act in TAKING for o in live)
        self.done = Reconciliation(
            has_home_list=self.home_listed
            or any(o.stage == "home" and (o.dosing.dose or o.dosing.timing) for o in live),
            has_discharge_list=any(o.stage == "discharge" and o.act in TAKING for o in live)
            or any(stage == "discharge" for stage, _ in self.rules),
        )
        self.omitted: list[Order] = []

    def run(self) -> Reconciliation:
        for group in by_product(self.orders):
            if any("iv fluid" in order.drug.classes for order in group) and not any(
                o.listed and o.stage != "ward" for o in group
            ):
                continue
            live = self.without_cancelled(group)
            stages = [[order for order in live if order.stage == stage] for stage in ("home", "ward", "discharge")]
            for history in self.by_route(History(*stages)):
                self.settle(history)
        self.flag_omitted()
        rank = {change: at for at, change in enumerate((*TAKEN_HOME, "held", "stopped", "unaccounted"))}
        self.done.medications.sort(key=lambda medication: rank[medication.change])
        return self.done

    def by_route(self, history: History) -> list[History]:
        """Eye drops and tablets of one ingredient are two products."""
        routed = [o for o in (*history.home, *history.discharge) if o.listed]
        if len({is_local(order) for order in routed}) < 2 or not any(
            o.dosing.route and not is_local(o) for o in routed
        ):
            return [history]
        return [
            History(*([o for o in stage if is_local(o) == local] for stage in vars(history).values()))
            for local in (False, True)
        ]

    def without_cancelled(self, group: Sequence[Order]) -> list[Order]:
        """A cancellation in words also takes out the earlier order that it describes."""
        live: list[Order] = []
        for order in group:
            if order.act != "cancel":
                live.append(order)
                continue
            self.aside(order, "The order was cancelled or ruled through.")
            in_words = order.context.kind == "addendum" or not order.listed
            later = group[group.index(order) :]
            corrected = any(o.context.note == order.context.note and o.act in TAKING for o in later)
            if in_words and not corrected and order.stage == "discharge":
                live = [o for o in live if o.stage != "discharge" or differs(o.dosing, order.dosing)]
                if any(o.stage == "home" for o in live) and not any(o.stage == "discharge" for o in live):
                    live.append(replace(order, act="stop"))
        return live

    def settle(self, history: History) -> None:
        home = self.before_admission(history)
        final = self.final_orders(history, home)
        if final and final[0].act in TAKING:
            for order in final:
                self.take_home(order, home, history)
        elif final and (
            home or (final[0].listed and (final[0].act == "hold" or not (history.ward and self.done.has_home_list)))
        ):
            self.leave_off(final[0], home, history)
        elif home:
            self.without_order(home, history)
        elif last := (history.ward or history.discharge or history.home):
            started = any(order.act == "start" for order in history.ward)
            self.aside(
                last[-1],
                "Given or planned on the ward, and not ordered for discharge."
                if history.ward or history.discharge
                else "Mentioned in the history, and not in the list of drugs before admission.",
            )
            if started and history.ward[-1].act in TAKING and not history.discharge:
                self.note_dropped_start(history.ward[-1])

    def before_admission(self, history: History) -> Order | None:
        """The fullest account of how the drug was taken. A passing mention yields to a proper list."""
        if not history.home:
            return None
        best = max(
            reversed(history.home),
            key=lambda o: (bool(o.dosing.dose), o.listed, o.context.kind == "pharmacy", bool(o.dosing.timing)),
        )
        acted_on = history.discharge or any(order.act in ("stop", "hold", "continue") for order in history.ward)
        vague = not (best.listed or best.dosing.dose)
        if vague and any(
            o.stage == "home" and o not in history.home and share_an_ingredient(o.drug, best.drug) for o in self.orders
        ):
            return None
        if (
            vague
            and not acted_on
            and ((self.home_listed and not is_high_risk(best.drug)) or best.drug.ingredients == ("insulin",))
        ):
            return None
        return (
            next(
                iter(as_one_schedule([o for o in history.home if o.context.note == best.context.note and o.listed])),
                best,
            )
            if best.listed
            else best
        )

    def final_orders(self, history: History, home: Order | None) -> list[Order]:
        """What stands at discharge. A list outranks prose, and an addendum outranks both."""
        orders = history.discharge
        addenda = [o for o in orders if o.context.kind == "addendum" and (o.act != "take" or o.dosing.dose)]
        listed = [o for o in orders if o.listed and o not in addenda]
        prose = [o for o in orders if not o.listed and o not in addenda]
        prose = [o for o in prose if o.act not in TAKING or self.stands_alone(o, home)]
        chosen = listed or prose
        latest = [o for o in chosen if o.context.note == chosen[-1].context.note]
        taking = as_one_schedule([o for o in latest if o.act in TAKING])
        ending = [o for o in latest if o.act not in TAKING]
        # "Stop 20 mg, start 40 mg" is a change. "Metformin 1 g. Hold it until Friday" is not.
        overruled = (
            ending
            and taking
            and ending[-1].act == "hold"
            and not differs(ending[-1].dosing, taking[-1].dosing)
            and not ending[-1].dosing.dose
        )
        in_prose = ending and not listed and latest[-1] in ending and not any(o.dosing.dose for o in taking)
        final = ending[-1:] if overruled or in_prose or not taking else taking
        if listed and taking and not addenda:
            self.flag_disagreement(
                final[0], [o for o in orders if o.context.note != final[0].context.note or not o.listed]
            )
        for earlier in reversed([o for o in orders if o.act in TAKING and o not in latest and o not in addenda]):
            final = [completed(o, earlier) if o.act in TAKING and not o.dosing.dose else o for o in final]
        if addenda:
            fix = next((o for o in reversed(addenda) if o.dosing.dose or o.act not in TAKING), addenda[-1])
            if fix.act in TAKING and final and final[0].act in TAKING:
                fix = replace(completed(fix, final[0]), reason=final[0].reason, act=final[0].act)
                if differs(fix.dosing, final[0].dosing):
                    text = (
                        f"An addendum corrects {wording(final[0])} to {wording(fix)}. The draft follows the addendum."
                    )
                    self.done.flags.append(flag("conflict", "info", text, *final[0].evidence, *fix.evidence))
            return [fix]
        return final

    def stands_alone(self, order: Order, home: Order | None) -> bool:
        """Whether a sentence is enough to send a drug home."""
        dosing = order.dosing
        if WARD_ROUTE.match(dosing.route or "") and not dosing.duration:
            return False
        if self.discharge_listed > 1 and home:
            return order.act == "continue" or bool(dosing.dose)
        if self.discharge_listed > 1:
            return (
                order.context.kind == "discharge"
                and bool(dosing.dose and dosing.timing)
                and order.context.section != "course"
            )
        return bool(
            dosing.dose
            or dosing.duration
            or order.act != "take"
            or home
            or re.search(r"(?i)(?:home|discharged?) (?:on|with)", order.evidence[0].quote)
        )

    def flag_disagreement(self, final: Order, others: Sequence[Order]) -> None:
        for other in others:
            stops = other.act in ("stop", "hold") and not differs(other.dosing, final.dosing)
            if stops or (
                other.act in TAKING
                and other.dosing.dose
                and not final.dosing.taper
                and differs(other.dosing, final.dosing)
            ):
                said = f'"{other.text}"' if stops else wording(other)
                text = f"The discharge list has {wording(final)}, but {other.evidence[0].place} says {said}. Confirm which is meant."
                self.done.flags.append(flag("conflict", gravity(final), text, *final.evidence, *other.evidence))
                return

    def take_home(self, order: Order, home: Order | None, history: History) -> None:
        altered = [
            o
            for o in history.ward
            if o.act == "change" and o.dosing.dose and not WARD_ROUTE.match(o.dosing.route or "")
        ]
        dosed = [
            o for o in history.ward if o.dosing.dose and o.act in TAKING and not WARD_ROUTE.match(o.dosing.route or "")
        ]
        if (
            home
            and (order.act != "change" or order.dosing.dose or order.dosing.timing)
            and (not altered or order.dosing.dose or order.listed or "home" in order.text.lower())
        ):
            order = completed(order, home)
        elif not order.dosing.dose and not order.listed and (altered or dosed) and order.act != "take":
            order = completed(order, (altered or dosed)[-1])
        change: Change
        if home:
            unsure = not (home.dosing.dose and order.dosing.dose and home.dosing.unit == order.dosing.unit)
            change = (
                "changed"
                if differs(home.dosing, order.dosing) or (order.act == "change" and (unsure or not home.dosing.timing))
                else "continued"
            )
        elif order.act == "change":
            change = "changed" if not any(o.act == "start" for o in history.ward) else "new"
        elif (
            order.act == "continue"
            and not any(o.act == "start" for o in history.ward)
            and (
                (order.listed and not self.done.has_home_list)
                or (not history.ward and not order.dosing.duration and (order.listed or not self.home_listed))
            )
        ):
            change = "continued"
        else:
            change = "new" if self.done.has_home_list or order.act == "start" else "unknown"
        wanted = ("change", "start", "continue") if change == "changed" else ("start", "take", "continue")
        reason = (
            None
            if change == "continued" or (change != "changed" and order.dosing.indication)
            else self.reason(order, history, wanted)
        )
        self.add(order, change, reason, home)
        self.done.taken_home.append(order)
        if home and change == "changed" and not reason:
            text = f"{wording(home)} before admission is now {wording(order)}, and the chart gives no reason."
            # A change that somebody wrote down as one was meant. One that only shows by comparison may be a slip.
            meant = order.dosing.taper or any(o.act == "change" for o in (order, *history.ward, *history.discharge))
            self.done.flags.append(
                flag("unexplained_change", "info" if meant else "warning", text, *home.evidence, *order.evidence)
            )
        self.flag_stopped_on_ward(order, history)
        self.flag_last_ward_dose(order, home, dosed)
        if home:
            self.flag_two_histories(home, history)

    def flag_two_histories(self, home: Order, history: History) -> None:
        others = [o for o in history.home if o.context.note != home.context.note and differs(o.dosing, home.dosing)]
        if others and not home.dosing.as_needed:
            both = " and as ".join(f"{wording(o)} ({o.evidence[0].place})" for o in (home, others[0]))
            text = f"The dose before admission is given as {both}. Confirm it with the patient or the pharmacy."
            self.done.flags.append(flag("conflict", gravity(home), text, *home.evidence, *others[0].evidence))

    def flag_last_ward_dose(self, order: Order, home: Order | None, dosed: Sequence[Order]) -> None:
        """A dose settled on the ward that the discharge order lost, or does not follow."""
        last = dosed[-1] if dosed else None
        if not last or not differs(last.dosing, order.dosing) or (order.reason and order.act == "change"):
            return
        if (last.dosing.most_per_day or 1) < 0.3 and (order.dosing.most_per_day or 0) >= 1 and not home:
            text = f"{wording(order)} is ordered, but the notes give it weekly: {wording(last)}. Taken daily it could do serious harm."
            self.done.flags.append(flag("dose", "critical", text, *order.evidence, *last.evidence))
            return
        in_steps = any(o.dosing.taper or o.dosing.as_needed or " then " in (o.dosing.dose or "") for o in (last, order))
        if in_steps or last.dosing.duration or last.dosing.unit != order.dosing.unit or order.drug.classes & TITRATED:
            return
        reverted = home and last.act == "change" and not differs(home.dosing, order.dosing)
        planned = (last.dosing.timing and last.context.kind in ("consult", "progress") and last.act != "take") or (
            last.context.kind == "consult" and last.dosing.timing
        )
        if reverted or (planned and is_high_risk(order.drug)):
            text = f"The discharge order is {wording(order)}, but the last plan on the ward was {wording(last)}. Confirm the dose."
            self.done.flags.append(flag("conflict", gravity(order), text, *order.evidence, *last.evidence))

    def flag_stopped_on_ward(self, order: Order, history: History) -> None:
        last = history.ward[-1] if history.ward else None
        if (
            last
            and last.act == "stop"
            and order.act in ("take", "continue")
            and not WARD_ROUTE.match(last.dosing.route or "")
        ):
            if (
                last.reason
                and not differs(last.dosing, order.dosing)
                and not last.dosing.duration
                and not order.dosing.duration
            ):
                text = f'{wording(order)} is ordered for discharge, but was stopped on the ward: "{last.evidence[0].quote}"'
                self.done.flags.append(flag("conflict", "warning", text, *order.evidence, last.evidence[0]))

    def leave_off(self, order: Order, home: Order | None, history: History) -> None:
        change: Change = "held" if order.act == "hold" else "stopped"
        reason = self.reason(order, history, ("stop", "hold"))
        until = order.dosing.duration if change == "held" else None
        named = home.drug if home and len(home.drug.name) > len(order.drug.name) + 3 else order.drug
        self.add(replace(order, drug=named, dosing=Dosing(duration=until)), change, reason, home)
        if home and not reason and not self.replaced(home):
            text = f"{wording(home)} was {change}, and the chart gives no reason."
            sudden = is_high_risk(home.drug) and not any(o.act in ("stop", "hold") for o in history.ward)
            self.done.flags.append(
                flag("unexplained_change", "warning" if sudden else "info", text, *home.evidence, *order.evidence)
            )

    def replaced(self, home: Order) -> bool:
        """Another drug of its class, or one that holds it, goes home in its place."""
        others = [o for o in self.orders if o.stage == "discharge" and o.act in TAKING]
        return any(
            share_an_ingredient(o.drug, home.drug) or (home.drug.classes and o.drug.classes == home.drug.classes)
            for o in others
        )

    def without_order(self, home: Order, history: History) -> None:
        """A drug from before admission that the discharge orders do not name."""
        decisions = [o for o in history.ward if o.act != "take" or o.listed or o.dosing.dose]
        last = decisions[-1] if decisions else self.order_for_a_part(home)
        carry_on = self.rules.get(("discharge", "continue"))
        lasting = (
            last
            and last.act == "hold"
            and OUTLASTS_THE_STAY.search(f"{last.dosing.duration or ''} {last.text.lower().partition('hold')[2]}")
        )
        if (
            last
            and ((last.act == "stop" and not WARD_ROUTE.match(last.dosing.route or "")) or lasting)
            and (last.reason or not carry_on)
        ):
            self.leave_off(last, home, history)
        elif carry_on:
            order = (
                completed(last, home)
                if last and last.act == "change" and last.dosing.dose and "home" not in carry_on.text.lower()
                else home
            )
            order = replace(order, stage="discharge", act="continue", evidence=(*carry_on.evidence, *order.evidence))
            self.take_home(order, home, history)
        else:
            self.add(
                replace(home, dosing=Dosing()),
                "unaccounted",
                last.reason if last and last.act == "hold" else None,
                home,
            )
            self.omitted.append(home)

    def order_for_a_part(self, home: Order) -> Order | None:
        """ "Stop the thiazide's ingredient" speaks of the combination that holds it."""
        ending = [o for o in self.orders if o.stage != "home" and o.act in ("stop", "hold")]
        parts = [
            o
            for o in ending
            if share_an_ingredient(o.drug, home.drug) and len(o.drug.ingredients) <= len(home.drug.ingredients)
        ]
        return replace(parts[-1], drug=home.drug) if parts else None

    def reason(self, order: Order, history: History, acts: Sequence[str]) -> Span | None:
        said = [o for o in (*history.discharge, *history.ward) if o.act in acts and o.reason]
        return order.reason or (said[0].reason if said else None)

    def add(self, order: Order, change: Change, reason: Span | None, home: Order | None) -> None:
        dosing = order.dosing
        before = Statement(text=wording(home), evidence=home.evidence, basis="derived", rule="order") if home else None
        self.done.medications.append(
            Medication(
                text=wording(order),
                evidence=tuple(dict.fromkeys(order.evidence)),
                basis="derived",
                rule="reconciliation",
                name=order.drug.name,
                ingredients=order.drug.ingredients,
                dose=dosing.dose,
                route=dosing.route,
                timing=dosing.timing,
                duration=dosing.duration,
                indication=dosing.indication,
                as_needed=dosing.as_needed,
                per_day=dosing.per_day,
                change=change,
                reason=Statement(text=reason.quote, evidence=(reason,))
                if reason and reason.quote.removeprefix("for ") != dosing.indication
                else None,
                before=before,
            )
        )

    def aside(self, order: Order, why: str) -> None:
        self.done.set_aside.append(
            SetAside(text=wording(order), evidence=order.evidence, basis="derived", rule="order", reason=why)
        )

    def note_dropped_start(self, order: Order) -> None:
        lasting = order.drug.classes & LASTING
        if (
            lasting
            and self.done.has_discharge_list
            and order.dosing.timing
            and not order.dosing.duration
            and not self.replaced(order)
        ):
            text = f"{wording(order)} was started on the ward and never stopped, but is not in the discharge orders."
            self.done.flags.append(flag("omitted_medication", "critical", text, *order.evidence))

    def flag_omitted(self) -> None:
        """One flag for each drug whose loss is dangerous, and one for the rest."""
        grave = [[order] for order in self.omitted if is_high_risk(order.drug) and self.done.has_discharge_list]
        for orders in (*grave, [order for order in self.omitted if [order] not in grave]):
            if orders:
                names = "; ".join(_with_ingredients(order) for order in orders)
                text = f"Taken before admission and missing from the discharge orders: {names}. Continue or stop?"
                self.done.flags.append(
                    flag("omitted_medication", gravity(*orders), text, *(s for o in orders for s in o.evidence))
                )


def gravity(*orders: Order) -> Severity:
    return "critical" if any(is_high_risk(order.drug) for order in orders) else "warning"


def _with_ingredients(order: Order) -> str:
    unsaid = [name for name in order.drug.ingredients if name[:5] not in order.drug.name.lower()]
    return wording(order) + (f" ({', '.join(unsaid)})" if unsaid else "")
