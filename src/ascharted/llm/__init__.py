"""The only door to a language model. Whatever comes through it is a proposal, to be checked by its caller."""

from ascharted.llm.model import Limits, Model, Usage
from ascharted.llm.prompts import fenced, for_a_machine, gives_orders, revised
from ascharted.llm.request import ModelError, Reply, Tool

__all__ = [
    "Limits",
    "Model",
    "ModelError",
    "Reply",
    "Tool",
    "Usage",
    "fenced",
    "for_a_machine",
    "gives_orders",
    "revised",
]
