"""HDBSCAN in the toolbox."""

from ...algorithms.specs.methods import HDBSCAN
from ..clustering import Clustering


class Algorithm(Clustering):
    method = HDBSCAN
