"""Runs simdiv and its peers on real data in one process, and checks that their results agree."""

import argparse
from itertools import chain

from benchmarks import consensus_jobs, coverage, fense_jobs, interfaces, lexical_jobs, meteor_jobs, neural_jobs, scale
from benchmarks.timing import publish

_PEERS = "| work | peer | peer's time | ours | ratio | largest difference |"
TABLES = {
    "lexical": (_PEERS, lambda: (job.row() for job in lexical_jobs.jobs())),
    "consensus": (_PEERS, lambda: (job.row() for job in consensus_jobs.jobs())),
    "meteor": (_PEERS, meteor_jobs.rows),
    "neural": (_PEERS, lambda: (job.row() for job in neural_jobs.jobs())),
    "fense": (_PEERS, lambda: (job.row() for job in fense_jobs.jobs())),
    "sts": (_PEERS, lambda: (job.row() for job in chain(neural_jobs.sts_jobs(), neural_jobs.vector_jobs()))),
    "interfaces": ("| work | through | time |", interfaces.rows),
    "scale": ("| captions | time | for each | peak memory |", scale.rows),
    "coverage": (coverage.HEADER, coverage.rows),
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("tables", nargs="*", help=f"from {', '.join(TABLES)} (default: all)")
parser.add_argument("--write", action="store_true", help="put the tables into the docs")
arguments = parser.parse_args()
for name in arguments.tables or TABLES:
    header, rows = TABLES[name]
    publish(name, header, rows(), write=arguments.write)
