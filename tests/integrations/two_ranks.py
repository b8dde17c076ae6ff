"""Run by `test_distributed.py` under torchrun. Each rank writes what it got."""

import json
import os
import sys
from pathlib import Path

import torch
import torch.distributed.nn  # see examples/pytorch_loop.py

import simdiv
from simdiv.encoders.sentences import SentenceEncoder

torch.distributed.init_process_group("gloo")
rank, folder = torch.distributed.get_rank(), Path(sys.argv[1])
job = json.loads((folder / "job.json").read_text())
inputs, options = job["inputs"], job["options"]
encoded, encode = [], SentenceEncoder._encode
SentenceEncoder._encode = lambda self, texts: encoded.extend(texts) or encode(self, texts)
module = simdiv.load("caption_similarity", **options)
ids = list(torch.utils.data.DistributedSampler(inputs["predictions"]))
shard = {name: [column[item] for item in ids] for name, column in inputs.items()}


def error_of(compute=module.compute, **arguments):
    try:
        compute(**arguments, distributed=True)
    except simdiv.InputError as error:
        return str(error)


module.add_batch(**shard, ids=torch.tensor(ids))
got = {"padded": module.compute(distributed=True), "encoded": list(encoded), "shard": len(ids)}
got["gathered"] = module.compute(**inputs, distributed=True)
got["diversity"] = simdiv.lexical_diversity(shard["predictions"], ids=ids, window=5, distributed=True)
got["one rank empty"] = module.compute(**({} if rank else inputs | {"ids": range(5)}), distributed=True)
got["without ids"] = error_of(**shard)
got["bad on one rank"] = error_of(predictions=[None if rank else "a"], references=["a"], ids=[rank])
own = {name: column[2 * rank : 2 * rank + 2] for name, column in inputs.items()}
got["ids from 0"] = error_of(**own, ids=[0, 1])
got["ids from 0, no references"] = error_of(simdiv.lexical_diversity, predictions=own["predictions"], ids=[0, 1])
systems = {"one": shard["predictions"], "other": [f"{text} dog" for text in shard["predictions"]]}
got["compared"] = simdiv.compare_systems(systems, shard["references"], ids=ids, measures="rouge_l", distributed=True)
got["scorer"] = simdiv.Scorer(inputs["references"], measures="rouge_l").compare(systems, ids, distributed=True)
if rank == 0:
    got["alone"] = module.compute(**inputs)
    os.environ["SIMDIV_RANK_TIMEOUT"] = "1"
    got["alone by mistake"] = error_of(**inputs)
torch.distributed.barrier()
(folder / f"{rank}.json").write_text(json.dumps(got))
torch.distributed.destroy_process_group()
