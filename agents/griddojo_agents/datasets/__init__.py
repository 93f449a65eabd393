"""Agents' episodes as Minari datasets."""

from griddojo_agents.datasets.reading import Dataset, Episode, open_dataset
from griddojo_agents.datasets.writing import dataset

__all__ = ["Dataset", "Episode", "dataset", "open_dataset"]
