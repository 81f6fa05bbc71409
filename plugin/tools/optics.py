"""OPTICS in the toolbox."""

from ...algorithms.specs.methods import OPTICS
from ..clustering import Clustering


class Algorithm(Clustering):
    method = OPTICS
