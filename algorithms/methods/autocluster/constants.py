"""Every constant of the automatic method. benchmarks/fit.py fits those in `Fitted`.

Heights and contrasts are natural logarithms of ratios of density.
"""

from __future__ import annotations

import math
from typing import NamedTuple


class Fitted(NamedTuple):
    # The terms of the height that chance can give a group: any, a small one, a thin one that a gap
    # cuts off, and a stretch of an even band that narrows.
    chance_any: float = 0.653
    chance_small: float = 3.98
    chance_thin: float = 1000.0
    chance_neck: float = 2.21
    # A group is thin in so far as its elongation exceeds this; that of a disc is 1.
    compact: float = 0.501
    # A zone stays whole if it is this many times as isolated as its most distinct part.
    cohesion: float = 2.55
    # A part's height counts in proportion to this power of its share of the zone.
    share_power: float = 0.0435
    # Background begins where a halving of density brings in this many times the last one's points,
    background_rise: float = 3.2
    # unless those points themselves stand this high above their surroundings.
    background_height: float = 1.65
    # A member is at most this far below the saddle to the next cluster.
    flank_depth: float = 1.2
    # Near or below that saddle, it is at most this far below the median density of its cluster.
    contrast: float = 2.68


FITTED = Fitted()

# The rest were set by reasoning or by eye, and the fit takes them as given.

# The default minimum size. Density is measured from one neighbour fewer, and from no more.
MIN_SIZE = 10
# A core distance is this many times the root mean square distance to those neighbours. It then
# holds about six, which is just enough to link even scatter on a plane.
CORE_FACTOR = 1.2
HALVING = math.log(2)
# However isolated a cluster is, a point a hundred times sparser than its median is no member.
STRAY = math.log(100)
# A group is a region of its own if the gap to the rest is this many times its radius of gyration.
REMOTE = 3.0
# On the globe, an uneven group with a longer radius of gyration is no one cluster; as a band it
# would be 3,500 km long. It is divided wherever compact groups would be, and no member lies
# more than twice this far from the peak of its cluster.
CONTINENT_M = 1e6
# Only a cluster this many times as wide as every other can be the layer's own background.
WIDEST = 2.5
# It is even if log density deviates by less than this; sampling noise alone gives about 0.4.
EVEN = 0.72
# It is a slope if a plane explains more than this share of the variance of log density.
SLOPE = 0.4
# A neck in an even band: over these ranges its term fades in, as the rounder side's elongation and
# their end-to-end measure rise, and as the deviation of the whole band's log density falls.
NOT_ROUND, ALIGNED, LEVEL = (0.8, 1.1), (0.15, 0.35), (0.5, 0.62)
