"""The parts of the measure `preference`. `benchmarks/preference/fit.py` writes the two JSON files."""
