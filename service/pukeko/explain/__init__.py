"""Why a model gives an answer, and what it has learnt.

Each function dispatches on the model's form. A folder here registers the versions for one family,
and `shapley/` finds the contributions that every explanation has.
"""

from importlib import import_module

from pukeko.discovery import module_names
from pukeko.explain.explainer import Explainer, explanation
from pukeko.explain.generic import as_dot, as_text, importance, reasons, structure
from pukeko.explain.records import Explanation

__all__ = [
    "Explainer",
    "Explanation",
    "as_dot",
    "as_text",
    "explanation",
    "importance",
    "reasons",
    "structure",
]

for _name in module_names(import_module(__name__)):
    import_module(_name)
