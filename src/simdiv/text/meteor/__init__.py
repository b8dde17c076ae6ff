"""METEOR 1.5 (Denkowski and Lavie 2014) for English, equal to the Java program as pycocoevalcap runs it.

`normaliser` and `sentences` prepare text with the help of `tables`. For pairs of a candidate and a reference, `links`
and `matches` find what could be matched, `beam` chooses, and `formula` scores. `engine` runs these steps.
"""

from simdiv.text.meteor.engine import BestAlignments, MeteorReferences
from simdiv.text.meteor.formula import meteor
from simdiv.text.meteor.sources import require_tables

__all__ = ["BestAlignments", "MeteorReferences", "meteor", "require_tables"]
