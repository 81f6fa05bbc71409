"""Runs a method on many small parts, as Dask would, but in this process."""

import numpy as np

from densiclust.algorithms.feedback import Feedback
from densiclust.algorithms.methods.job import Job
from densiclust.algorithms.methods.outcome import Context
from densiclust.algorithms.parallel.layout import Rows
from densiclust.algorithms.parallel.space import Field, Scheduler
from densiclust.algorithms.spatial.runner import Runner


def found_in_parts(model, X, rows, blocks):
    given, params = Field(map(Rows, np.array_split(X, blocks))), model.settings()
    job = Job(Scheduler(Runner(), Feedback()), given, Context(attributes=False), rows, [params])
    return model.find(job, params)
