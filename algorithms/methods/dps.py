"""DPS: discrete perfect sets (Agayan and others, "DPS Clustering: New Results").

Stage 1 carves out the largest set in which every point keeps density alpha, stage 2 splits it into
components at the radius, and stage 3 joins components that stand together, apart from the rest.
"""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from ..errors import DensiclustError
from ..parallel import searches
from ..parallel.searches import Groups
from ..parallel.space import Field, Space
from ..specs import methods
from ..table import Array
from . import anomalies, ladder
from .crowding import Cells, cells_for
from .estimator import Estimator, Found, roles
from .job import Job
from .levels import Densities, point_densities
from .nesting import FINE
from .radius import spectrum
from .reach import ladder_radius

Q_PER_DIMENSION = -1.35
MERGE_Q_PER_DIMENSION = -1.15
BETA = -0.25
# With none of these set, each cluster gets its own level. Its points link at LINK times the radius.
_MAIN = ("radius", "q", "alpha", "beta", "passes")
GROWTH, LINK = 0.22, 0.8
RULE = ladder.Rule(noise=0.36, power=0.62, height=0.0, points=13, whole=0.05, per_elongation=1.25)
# No cluster is divided at a higher level than this beta gives; that keeps the result steady.
CEILING_BETA = -0.05
ISOLATED, JOINED, UNCONFIRMED = range(3)


class DPS(Estimator):
    spec = methods.DPS
    weighted = True
    words: ClassVar = {"DPS_STAGE3": ("isolated", "joined", "unconfirmed")}

    def find(self, job: Job, params: dict[str, Any]) -> Found:
        _check(params)
        space, stage = job.layout.space, job.context.feedback.stage
        measured = job.context.values is not None
        automatic = not params["merge"] and all(params[name] is None for name in _MAIN)
        if automatic and not measured and space.size >= ladder.FEWEST_POINTS:
            return _with_local_levels(job, params["p"])

        with stage(0.05, 0.25):
            values = _radius(job, params)
        radius = values["radius"]
        with stage(0.25, 0.55):
            if measured:
                cells = Cells(space, space)
                densities, score = anomalies.anomaly_densities(space, radius, params["p"])
            else:
                cells, densities = _densities(space, radius, params["p"])
        default_level = measured and params["alpha"] is None and params["beta"] is None
        with stage(0.55, 0.8):
            level = {"alpha": anomalies.ALPHA} if default_level else {}
            taken_in, alphas, values["beta"] = carve_passes(densities, params | level)
            taken_in = cells.to_points(taken_in)
        with stage(0.8, 0.9):
            groups = searches.clusters(space, space.each(np.greater, taken_in, 0), radius)
            if params["keep_passes"]:
                groups = keep_passes(space, groups, taken_in, params["keep_passes"])
            if default_level:
                groups = anomalies.significant(space, groups, score)
        status = _no_status(space)
        if params["merge"]:
            merge_q = params["merge_q"] or MERGE_Q_PER_DIMENSION * job.dimension
            values["merge_radius"] = max(radius, spectrum(space).power_mean(merge_q, job.dimension))
            groups, status = join(space, groups, values["merge_radius"], params["merge_isolation"])
        if not measured and min(alphas) <= 1 and space.size > 1:
            space.feedback.warn(
                f"The level fell to {min(alphas):.3g}, which a lone point reaches, so lone points "
                "are clusters; use a larger radius, a higher level or fewer passes."
            )
        values |= {
            "alpha": alphas[0],
            "passes": int(max(0, *space.gather(space.each(np.max, taken_in)))),
        }
        level_of = space.apply(_by_pass, np.float64, taken_in, (np.nan, *alphas))
        density = cells.to_points(densities.values)
        return _found(job, groups, groups, values, density, taken_in, level_of, status)


def _radius(job: Job, params: dict[str, Any]) -> dict[str, Any]:
    space = job.layout.space
    if params["radius"] is not None:
        return {"radius": params["radius"]}
    if params["q"] is None and job.context.values is not None:
        return {"radius": anomalies.survey_radius(space)}
    q = params["q"] or Q_PER_DIMENSION * job.dimension
    return {"radius": spectrum(space).power_mean(q, job.dimension), "q": q}


def _densities(space: Space, radius: float, p: float) -> tuple[Cells, Densities]:
    """A sweep over levels computes these once."""
    if space.kept.get("ball") != (radius, p):
        cells = cells_for(space, radius, p)
        space.kept["densities"] = cells, point_densities(cells.space, radius, p)
        space.kept["ball"] = radius, p
    return space.kept["densities"]


def _with_local_levels(job: Job, p: float) -> Found:
    """Each cluster is carved at a level of its own, then takes its fringe within the radius."""
    space, stage = job.layout.space, job.context.feedback.stage
    with stage(0.05, 0.25):
        radius = ladder_radius(space, GROWTH)
    with stage(0.25, 0.4):
        densities = point_densities(space, radius, p)
    with stage(0.4, 0.75):
        height = _heights(densities)
    with stage(0.75, 0.9):
        tree = ladder.Ladder.of(space, densities.values, height, radius, LINK, ladder.variance(p))
    choice = tree.choose(RULE, densities.alpha(CEILING_BETA))
    if (choice < 0).all():
        space.feedback.info(ladder.EVEN_SCATTER.format("there is no cluster"))
    cores, alphas = tree.clusters(choice), tree.levels(choice)
    groups = searches.extended(space, cores, among=tree.flanks(choice))
    del height, tree
    groups = searches.extended(space, groups, radius)
    values: dict[str, Any] = {"radius": radius, "passes": int(cores.limit > 0)}
    if cores.limit:
        values |= {"alpha": float(alphas.min()), "beta": densities.beta(alphas.min())}
    taken_in = searches.look_up(space, cores, np.ones(cores.limit, np.int8), -1)
    level_of = searches.look_up(space, cores, alphas, np.nan)
    return _found(
        job, groups, cores, values, densities.values, taken_in, level_of, _no_status(space)
    )


def _heights(densities: Densities) -> Field:
    """A point's rung on the ladder is the highest at whose level it survives stage 1."""
    space, perfect_set = densities.space, densities.perfect_sets()
    height = ladder.heights(space, densities.values)
    rungs = max(space.gather(space.each(np.max, height))) // FINE + 1
    survived = space.each(np.zeros_like, height, np.int16)
    for rung in range(rungs):
        with space.feedback.stage(rung / rungs, (rung + 1) / rungs):
            alive = perfect_set(ladder.level_at(space, rung))
        if not any(space.gather(space.each(np.any, alive))):
            break
        survived = space.apply(np.add, np.int16, survived, alive)
    return space.apply(_carved_height, np.int32, height, survived)


def _carved_height(height: Array, survived: Array) -> Array:
    """Within its rung a point stands by its density, which is seldom eight rungs higher."""
    foot = (survived.astype(np.int32) - 1) * FINE
    return foot + np.clip((height - foot) >> 3, 0, FINE - 1)


def _found(job: Job, groups: Groups, cores: Groups, values: dict[str, Any], *own: Field) -> Found:
    space = job.layout.space
    core = searches.grouped(space, cores)
    names = (each.name for each in methods.DPS.fields)
    fields = dict(zip(names, own, strict=True))
    return Found(
        job.layout, groups, roles(space, core, groups), core, values["radius"], values, fields
    )


def _no_status(space: Space) -> Field:
    return space.each(np.full_like, space.weight, -1, np.int8)


def _by_pass(taken_in: Array, table: tuple[float, ...]) -> Array:
    return np.take(table, taken_in, mode="clip")


def _check(params: dict[str, Any]) -> None:
    for one, other in (("radius", "q"), ("alpha", "beta")):
        if params[one] is not None and params[other] is not None:
            raise DensiclustError(f"{one} and {other} set the same thing; give only one of them.")
    if max(params["keep_passes"] or [1]) > (params["passes"] or 1):
        raise DensiclustError("keep_passes names a pass that does not run; raise passes to match.")


def carve_passes(densities: Densities, params: dict[str, Any]) -> tuple[Field, list[float], float]:
    """Stage 1: the pass that took each point, or -1; the alpha of each pass; and beta.

    Each further pass repeats the first on the points not yet taken, with the same beta.
    """
    space, alpha, beta = densities.space, params["alpha"], params["beta"]
    # A level that nobody chose is kept above the density of a lone point.
    least = 1.001 if alpha is None and beta is None and space.size > 1 else 0.0
    if alpha is not None:
        beta = densities.beta(alpha)
    elif beta is None:
        beta = BETA
    alphas, taken_in = [alpha or max(densities.alpha(beta), least)], _no_status(space)
    if alphas[0] == least:
        beta = densities.beta(least)
    for number in range(1, (params["passes"] or 1) + 1):
        if number > 1:
            densities = densities.within(space.each(np.less, taken_in, 0))
            alphas.append(max(densities.alpha(beta), least))
        taken = densities.perfect_sets()(alphas[-1])
        if not any(space.gather(space.each(np.any, taken))):
            break
        taken_in = space.each(np.where, taken, np.int8(number), taken_in)
    return taken_in, alphas, beta


def keep_passes(space: Space, groups: Groups, taken_in: Field, wanted: tuple[int, ...]) -> Groups:
    """Formula 12: the components all of whose points come from the wanted passes."""
    unwanted = searches.totals(space, groups, space.each(np.isin, taken_in, wanted, False, True))
    return searches.only(space, groups, unwanted == 0)


def join(space: Space, groups: Groups, radius: float, isolation: float) -> tuple[Groups, Field]:
    """Stage 3: the joined groups, and each point's status.

    Components linked at `radius` form a group, which is accepted if no other kept point is nearer
    than `isolation` times that: that is, if linking at just under that distance adds nothing.
    """
    kept = searches.grouped(space, groups)
    near = searches.joined(space, groups, kept, radius)
    wide = searches.joined(space, groups, kept, max(radius, isolation * radius * (1 - 1e-12)))
    together = _set_sizes(near)
    accepted = together == _set_sizes(wide)
    status = np.where(accepted, np.where(together > 1, JOINED, ISOLATED), UNCONFIRMED)
    numbers = np.where(accepted, groups.limit + near, np.arange(groups.limit)).astype(np.int32)
    return (
        searches.renumbered(space, groups, numbers),
        searches.look_up(space, groups, status.astype(np.int8), -1),
    )


def _set_sizes(sets: Array) -> Array:
    return np.bincount(sets)[sets]
