"""The clustering methods."""

from __future__ import annotations

from collections.abc import Callable

from ..errors import DensiclustError
from .declaration import Method, Output, Parameter
from .outputs import SIGNIFICANCE

EXECUTION = (
    Parameter(
        "execution", "choice", "Execution",
        "What runs the heavy steps: threads, or worker processes that take the layer quadrant by "
        "quadrant. With auto, processes take over on large layers. The result is the same.",
        default="auto", choices=("auto", "threads", "processes"),
    ),
    Parameter(
        "workers", "integer", "Workers",
        "How many threads or processes to use. Empty: one for each processor core.",
        minimum=1, maximum=256,
    ),
)  # fmt: skip

AUTOCLUSTER = Method(
    name="autocluster",
    estimator="AutoCluster",
    title="Find clusters",
    summary="Finds where points crowd, at every scale at once, and needs no parameter. Each "
    "cluster is tested against chance and ends above its local background, so tight swarms and "
    "broad zones come out side by side, and even scatter gives none. Start here.",
    tags=("automatic", "find clusters", "swarm", "source zone", "hierarchy", "significance"),
    parameters=(
        Parameter(
            "detail", "number", "Detail (0 to 1)",
            "Lower values keep whole zones together, and higher ones divide them into their "
            "segments. With 1, every significant peak is a cluster.",
            default=0.5, minimum=0, maximum=1, advanced=False,
        ),
        Parameter(
            "min_size", "integer", "Minimum cluster size",
            "A smaller group is no cluster. Under 10, density is measured from fewer points, so a "
            "cluster must stand out more. Empty: 10, or less in a layer of under 30 points.",
            minimum=3, advanced=False,
        ),
        Parameter(
            "label_all", "boolean", "Give every point a cluster",
            "Each background point joins the cluster that it is nearest to joining.",
            default=False, advanced=False,
        ),
        *EXECUTION,
    ),
    roles={
        "core": "A member of its cluster.",
        "border": "Background that was given a cluster by LABEL_ALL.",
        "noise": "Background.",
    },
    fields=(
        Output("STRENGTH", "number", "Strength of membership: 1 at the peak of the cluster, and 0 "
               "at its edge and in the background."),
        SIGNIFICANCE,
    ),
    values=(
        Output("detail", "number", "The detail used."),
        Output("min_size", "integer", "The minimum cluster size used."),
    ),
    cluster_fields=(SIGNIFICANCE.name,),
    nested=True,
    weights=("counts",),
)  # fmt: skip

DPS = Method(
    name="dps",
    estimator="DPS",
    title="DPS clustering (discrete perfect sets)",
    summary="Carves away points until every one that remains has enough remaining neighbours, "
    "and returns the connected pieces as clusters. With a weight field it finds the anomalies of "
    "a survey. Sparse points stay unlabelled.",
    tags=("dps", "sdps", "discrete perfect sets", "anomaly", "geochemistry", "hotspot"),
    parameters=(
        Parameter(
            "radius", "number", "Radius (m)",
            "Points this close, in metres on the ground, add to each other's density and belong "
            "to one cluster. A larger radius gives fewer, smoother clusters. Empty: from the data.",
            minimum=0, open_range=True, advanced=False,
        ),
        Parameter(
            "beta", "number", "Density level (beta, -1 to 1)",
            "How dense a cluster must be against the layer as a whole. Try -0.5 for broad zones "
            "and 0.2 for their densest cores. Empty: from the data, or -0.25 with a given radius.",
            minimum=-1, maximum=1, open_range=True, advanced=False,
        ),
        Parameter(
            "q", "number", "Radius exponent (q)",
            "Sets the radius as the power mean of all distances between points. On a map use -3 "
            "(small radius) to -2 (large). Empty: from the data.",
            minimum=-100, maximum=0, open_range=True,
        ),
        Parameter(
            "alpha", "number", "Density threshold (alpha)",
            "The density that each point of a cluster must keep, in place of beta. With p = 0 it "
            "is a number of points within the radius, the point itself included.",
            minimum=0, open_range=True,
        ),
        Parameter(
            "p", "number", "Distance decay (p)",
            "A neighbour at distance d adds (1 - d / radius) to the power p. With 0 every "
            "neighbour counts as one; larger values favour the nearest.",
            default=1.0, minimum=0, maximum=100,
        ),
        Parameter(
            "passes", "integer", "Passes",
            "Each further pass searches the points not yet taken, at a level of their own, and so "
            "finds weaker clusters. Try 2 or 3 where one sequence dominates. Empty: 1.",
            minimum=1, maximum=100,
        ),
        Parameter(
            "keep_passes", "integers", "Passes to keep",
            "Keep only the clusters made wholly of these passes, counted from 1: for example 2,3 "
            "for the weak clusters that stand apart from the strong ones. Empty: all.",
            minimum=1, maximum=100,
        ),
        Parameter(
            "merge", "boolean", "Join neighbouring clusters (stage 3)",
            "Join clusters that lie close together and well apart from all the others.",
            default=False,
        ),
        Parameter(
            "merge_q", "number", "Joining exponent",
            "Sets the joining distance as q sets the radius. On a map use -2.5 (near) to -1.5 "
            "(far). Empty: -1.15 times the dimension of the data.",
            minimum=-100, maximum=0, open_range=True,
        ),
        Parameter(
            "merge_isolation", "number", "Isolation of a joined group",
            "A group is joined only if no other cluster is within this many joining distances.",
            default=5 / 3, minimum=1,
        ),
        *EXECUTION,
    ),
    roles={
        "core": "Survived the carving.",
        "noise": "In no cluster.",
    },
    fields=(
        Output("DENSITY", "number", "Density among all points, before carving."),
        Output("DPS_PASS", "integer", "The pass that took the point, from 1."),
        Output("DPS_LEVEL", "number", "The threshold alpha at which the point was kept."),
        Output("DPS_STAGE3", "text", "With stage 3: isolated, joined or unconfirmed."),
    ),
    values=(
        Output("radius", "number", "The radius used, in metres."),
        Output("q", "number", "The exponent that gave the radius, if one did."),
        Output("alpha", "number", "The threshold of the first pass."),
        Output("beta", "number", "The level that matches that threshold."),
        Output("passes", "integer", "How many passes took points."),
        Output("merge_radius", "number", "The joining distance of stage 3, in metres."),
    ),
    weights=("values", "counts"),
    on_dask=True,
    bytes_per_point=150,
)  # fmt: skip

DENSITY_PEAKS = Method(
    name="densitypeaks",
    estimator="DensityPeaks",
    title="Density peaks clustering (ESDTS-DPC)",
    summary="Finds centres that are dense and far from any denser point, then grows a cluster "
    "from each. It separates clusters that touch or differ in density, and suits clustering on "
    "attributes. Every point gets a label; hulls are drawn round the dense part.",
    tags=("density peaks", "dpc", "esdts", "decision graph", "attributes", "multivariate"),
    parameters=(
        Parameter(
            "n_clusters", "integer", "Number of clusters",
            "Take this many centres. Empty: from the data.",
            minimum=1, advanced=False,
        ),
        Parameter(
            "drop_background", "boolean", "Leave the sparse background unlabelled",
            "Give no cluster to points outside the dense part of their cluster.",
            default=False, advanced=False,
        ),
        Parameter(
            "k", "integer", "Neighbours (K)",
            "How many nearest points measure density. Try 5 to 20; more smooths. Empty: 12, or "
            "from the data if the centres are too.",
            minimum=2, maximum=1000,
        ),
        Parameter(
            "min_rho", "number", "Least density of a centre (rho)",
            "Centres have at least this RHO. Read it off the decision graph in the report.",
            minimum=0,
        ),
        Parameter(
            "min_delta", "number", "Least separation of a centre (delta, m)",
            "Centres lie at least this many metres from any denser point. Read it off the "
            "decision graph in the report.",
            minimum=0,
        ),
        Parameter(
            "variant", "choice", "Variant",
            "esdts grows clusters through neighbours and suits any shape. esd gives each point "
            "the label of the nearest denser one. classic does too, counting within a cut-off.",
            default="esdts", choices=("esdts", "esd", "classic"),
        ),
        Parameter(
            "cutoff", "number", "Cut-off distance (m)",
            "For the classic variant: density is the number of other points within this many "
            "metres. Empty: the median distance to the K-th neighbour.",
            minimum=0, open_range=True,
        ),
        *EXECUTION,
    ),
    roles={
        "centre": "The peak of its cluster.",
        "core": "In the dense part of its cluster.",
        "outlier": "In the sparse part: its K-th neighbour is farther than average.",
    },
    fields=(
        Output("RHO", "number", "Density: 0 to 1, or a count in the classic variant."),
        Output("DELTA", "number", "Metres to the nearest denser point."),
    ),
    values=(
        Output("n_clusters", "integer", "The number of centres taken."),
        Output("k", "integer", "The number of neighbours used."),
        Output("cutoff", "number", "The cut-off distance of the classic variant, in metres."),
    ),
)  # fmt: skip

MUTUAL_NEIGHBOURS = Method(
    name="mutualneighbours",
    estimator="MutualNeighbours",
    title="Mutual neighbour clustering",
    summary="Links two points when each ranks the other among its nearest. It uses ranks and no "
    "distance, so it finds dense and sparse clusters side by side. Its table shows over which "
    "limits the result holds still.",
    tags=("mutual neighbours", "mutual neighbors", "mnv", "hierarchy", "knn"),
    parameters=(
        Parameter(
            "mnv_limit", "integer", "Mutual neighbour limit (M)",
            "Two points can link if their ranks in each other's neighbour lists add up to at most "
            "this. Try 8 to 20; more gives fewer, larger clusters. Empty: from the data.",
            minimum=2, maximum=200, advanced=False,
        ),
        Parameter(
            "small_size", "integer", "Size of a small cluster",
            "A cluster of at most this many points joins the large cluster that its points "
            "vote for, or else is background. With 0 every cluster stays as linked. Empty: 10, "
            "or from the data if the limit is too.",
            minimum=0,
        ),
        *EXECUTION,
    ),
    roles={
        "core": "Linked into its cluster.",
        "border": "In a small cluster that joined a large one.",
        "noise": "In a small cluster that joined none.",
    },
    fields=(),
    values=(
        Output("mnv_limit", "integer", "The limit M used."),
        Output("small_size", "integer", "The size of a small cluster used."),
    ),
    table=(
        Output("MNV_LIMIT", "integer", "The limit M."),
        Output("COMPONENTS", "integer", "Linked groups of any size."),
        Output("CLUSTERS", "integer", "Groups that are not small."),
        Output("STABLE", "boolean", "Whether M lies in a range over which the clusters hold."),
    ),
)  # fmt: skip

QUADRANT = Method(
    name="quadrant",
    estimator="Quadrant",
    title="Quadrant clustering",
    summary="Splits the layer into quadrants, clusters each with values taken from the point "
    "spacing, and merges the clusters that meet. It needs no parameter and labels every "
    "point. The method is described in patent CN106845536B.",
    tags=("quadrant", "parallel", "pisdc", "parameter-free", "large"),
    parameters=(
        Parameter(
            "levels", "integer", "Levels of splitting",
            "1 gives four quadrants, 2 gives sixteen. More levels follow regional changes of "
            "spacing more closely. Empty: from the data.",
            minimum=1, maximum=8, advanced=False,
        ),
        Parameter(
            "density_limit", "number", "Density limit (deviations)",
            "A core point has more neighbours than its quadrant's mean plus this many standard "
            "deviations. Higher values part clusters that touch. Empty: -1, or from the data if "
            "nothing is set.",
            minimum=-10, maximum=10,
        ),
        Parameter(
            "min_size", "integer", "Minimum number of core points",
            "A cluster with fewer is shared out among the others. Empty: half the square root of "
            "the number of points, or from the data if nothing is set.",
            minimum=1,
        ),
        *EXECUTION,
    ),
    roles={
        "core": "Dense for its quadrant.",
        "border": "Took the label of the nearest core point.",
    },
    fields=(),
    values=(
        Output("levels", "integer", "The levels of splitting used."),
        Output("density_limit", "number", "The density limit used."),
        Output("min_size", "integer", "The minimum number of core points used."),
        Output("merge_radius", "number", "Sub-clusters this close were merged, in metres."),
    ),
    on_dask=True,
    by_quadrants=True,
)  # fmt: skip

DBSCAN = Method(
    name="dbscan",
    estimator="DBSCAN",
    title="DBSCAN clustering",
    summary="Points with enough neighbours within a radius are core points; core points within "
    "the radius of each other form a cluster. It replaces the DBSCAN and ST-DBSCAN tools of QGIS, "
    "with true distances on any CRS and an estimated radius.",
    tags=("dbscan", "st-dbscan", "dbscan*", "spatiotemporal", "time window"),
    parameters=(
        Parameter(
            "radius", "number", "Radius (m)",
            "Points this close, in metres on the ground, are neighbours. Empty: from the data.",
            minimum=0, open_range=True, advanced=False,
        ),
        Parameter(
            "min_size", "integer", "Minimum size",
            "A core point has at least this many points within the radius, itself included. "
            "Empty: 5 with a given radius, as in QGIS, and otherwise from the data.",
            minimum=1, advanced=False,
        ),
        Parameter(
            "core_only", "boolean", "Core points only (DBSCAN*)",
            "Treat border points as noise.",
            default=False,
        ),
        Parameter(
            "time_window_days", "number", "Time window (days)",
            "Neighbours must also be at most this many days apart (ST-DBSCAN). Needs a time field.",
            minimum=0,
        ),
        *EXECUTION,
    ),
    roles={
        "core": "Has at least the minimum size within the radius.",
        "border": "Within the radius of a core point; joins the nearest.",
        "noise": "In no cluster.",
    },
    fields=(),
    values=(
        Output("radius", "number", "The radius used, in metres."),
        Output("min_size", "integer", "The minimum size used."),
    ),
    weights=("counts",),
    on_dask=True,
    time_window="time_window_days",
)  # fmt: skip

HDBSCAN = Method(
    name="hdbscan",
    estimator="HDBSCAN",
    title="HDBSCAN clustering",
    summary="Follows the clusters of DBSCAN through every radius, and keeps those that last "
    "longest. It needs no radius, so it finds dense and sparse clusters side by side. It has no "
    "test against chance, and background can join a cluster.",
    tags=("hdbscan", "hierarchy", "self-adjusting", "glosh", "outlier"),
    parameters=(
        Parameter(
            "min_size", "integer", "Minimum cluster size",
            "A smaller group is no cluster. A larger value gives fewer, larger clusters.",
            default=15, minimum=2, advanced=False,
        ),
        Parameter(
            "min_samples", "integer", "Points that measure density",
            "The core distance of a point is the radius that holds this many points, itself "
            "included. A larger value smooths, and leaves more noise. Empty: the minimum size.",
            minimum=1, advanced=False,
        ),
        Parameter(
            "selection", "choice", "Choice of clusters",
            "eom (excess of mass) keeps a cluster that is at least as stable as its parts "
            "together. leaf takes the finest parts.",
            default="eom", choices=("eom", "leaf"),
        ),
        Parameter(
            "allow_single_cluster", "boolean", "Allow one cluster of all the points",
            "Let the whole layer compete with its parts.",
            default=False,
        ),
        *EXECUTION,
    ),
    roles={"core": "In a cluster.", "noise": "In no cluster."},
    fields=(
        Output("PROB", "number", "Strength of membership, 0 to 1; 0 for noise."),
        Output("OUTLIER", "number", "The GLOSH outlier score: 0 at a peak of density, and near 1 "
               "far from any."),
        Output("EXEMPLAR", "boolean", "True for the points at a peak of their cluster."),
    ),
    values=(
        Output("min_size", "integer", "The minimum cluster size used."),
        Output("min_samples", "integer", "The number of points that measured density."),
    ),
    weights=("counts",),
)  # fmt: skip

OPTICS = Method(
    name="optics",
    estimator="OPTICS",
    title="OPTICS clustering",
    summary="Orders the points so that neighbours follow each other, and plots how far each is "
    "from those before it. Clusters are the valleys of that reachability plot, which the report "
    "shows.",
    tags=("optics", "reachability", "multi-scale", "hierarchy"),
    parameters=(
        Parameter(
            "min_samples", "integer", "Points that measure density",
            "The core distance of a point is the radius that holds this many points, itself "
            "included. A larger value gives a smoother plot and fewer clusters.",
            default=15, minimum=2, advanced=False,
        ),
        Parameter(
            "radius", "number", "Cut-off distance (m)",
            "Cut the plot at this many metres, which gives the clusters of DBSCAN at that radius. "
            "Empty: take the innermost valleys with steep sides.",
            minimum=0, open_range=True, advanced=False,
        ),
        Parameter(
            "xi", "number", "Steepness (xi)",
            "With no cut-off: a step of the plot is steep if it changes by this share. A larger "
            "value gives fewer, clearer clusters.",
            default=0.05, minimum=0, maximum=1, open_range=True,
        ),
        Parameter(
            "min_size", "integer", "Minimum cluster size",
            "A smaller group is no cluster. Empty: the number of points that measure density, or "
            "with a cut-off, no minimum.",
            minimum=2,
        ),
        *EXECUTION,
    ),
    roles={"core": "In a cluster.", "noise": "In no cluster."},
    fields=(
        Output("REACHORDER", "integer", "The place in the order, from 1. Coincident points share "
               "one."),
        Output("REACHDIST", "number", "The reachability distance in metres; NULL for the first."),
    ),
    values=(Output("min_samples", "integer", "The number of points that measured density."),),
    weights=("counts",),
)  # fmt: skip

METHODS = {
    each.name: each
    for each in (
        AUTOCLUSTER, DPS, DENSITY_PEAKS, MUTUAL_NEIGHBOURS, QUADRANT, DBSCAN, HDBSCAN, OPTICS,
    )
}  # fmt: skip
DEFAULT_METHOD = AUTOCLUSTER


def able(test: Callable[[Method], object], joiner: str = "or") -> str:
    """The Python names of the methods that pass a test, as a phrase for a message."""
    *names, last = (each.estimator for each in METHODS.values() if test(each))
    return f"{', '.join(names)} {joiner} {last}" if names else last


def weight_kind(method: Method, asked: str = "auto") -> str:
    """Whether the method is to take weights as "values" or as "counts"."""
    if not method.weights:
        others = able(lambda each: each.weights)
        raise DensiclustError(f"{method.estimator} takes no weights; give none, or use {others}.")
    if asked == "values" and asked not in method.weights:
        others = able(lambda each: "values" in each.weights)
        raise DensiclustError(
            f"{method.estimator} takes weights only as counts, so use {others} for measured values."
        )
    return method.weights[0] if asked == "auto" else asked
