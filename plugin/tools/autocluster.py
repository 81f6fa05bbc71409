"""Find clusters, the automatic method, in the toolbox."""

from ...algorithms.specs.methods import AUTOCLUSTER
from ..clustering import Clustering


class Algorithm(Clustering):
    method = AUTOCLUSTER
