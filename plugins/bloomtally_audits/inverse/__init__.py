"""Inverse frequent set mining: from counts back to the data sets that could have given them.

Items are small integers. Every answer is proved, refuted, or undecided within its budget. See docs/audits.md.
"""

from bloomtally_audits.inverse.answers import Answer, Bounds, Budget, DataSet, Group, Status
from bloomtally_audits.inverse.datasets import (
    Number,
    Simplest,
    compatible,
    count_multisets,
    count_ordered,
    fewest_distinct,
    unique,
)
from bloomtally_audits.inverse.projections import (
    Projection,
    pairwise_consistent,
    project,
    projections_of,
    supports_of,
)
from bloomtally_audits.inverse.published import Published
from bloomtally_audits.inverse.window import bounds

__all__ = [
    "Answer",
    "Bounds",
    "Budget",
    "DataSet",
    "Group",
    "Number",
    "Projection",
    "Published",
    "Simplest",
    "Status",
    "bounds",
    "compatible",
    "count_multisets",
    "count_ordered",
    "fewest_distinct",
    "pairwise_consistent",
    "project",
    "projections_of",
    "supports_of",
    "unique",
]
