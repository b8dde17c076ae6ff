"""Self-critical training with a CIDEr-D reward, and validation in batches.

Run it alone, or with `torchrun --nproc-per-node 2`.
"""

import os

import torch
import torch.distributed.nn  # imported later, it would keep gloo's threads alive, and they can abort the exit
from torch.utils.data import DataLoader, DistributedSampler

import simdiv

# Model-written: each clip's captions.
CLIPS = [
    ["a dog barks loudly", "a dog barks outside"],
    ["rain falls very hard", "rain falls very softly"],
    ["a bell rings twice", "a bell rings outside"],
    ["the car drives past", "the car drives away"],
    ["two birds sing loudly", "two birds sing softly"],
]
WORDS = sorted({word for clip in CLIPS for caption in clip for word in caption.split()})
SAMPLES = 32

rank, ranks = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
if ranks > 1:
    torch.distributed.init_process_group("gloo")
torch.manual_seed(0)
logits = torch.zeros(len(CLIPS), 4, len(WORDS), requires_grad=True)  # the whole model: four words for each clip
optimizer = torch.optim.Adam([logits], lr=0.2)
corpus = simdiv.CiderCorpus(CLIPS)  # fitted once, so that a small batch has an IDF
validation = simdiv.load("caption_similarity", measures=["bleu", "cider_d"], distributed=True)
batches = DataLoader(range(len(CLIPS)), batch_size=2, sampler=DistributedSampler(CLIPS, ranks, rank, shuffle=False))


def decode(ids: torch.Tensor) -> list[str]:
    return [" ".join(WORDS[word] for word in row) for row in ids.flatten(0, -2).tolist()]


def reward(ids: torch.Tensor) -> torch.Tensor:
    """CIDEr-D of each caption; `ids` is (samples, clips, words)."""
    options = {"measures": "cider_d", "cider_corpus": corpus, "details": True}
    scores = simdiv.caption_similarity(decode(ids), CLIPS * len(ids), **options)["details"]["cider_d"]
    return torch.tensor(scores).view(len(ids), -1)


history = []
for _epoch in range(3):
    for _step in range(10):
        policy = torch.distributions.Categorical(logits=logits)
        sampled = policy.sample((SAMPLES,))
        advantage = reward(sampled) - reward(logits.argmax(-1)[None])
        optimizer.zero_grad()
        (-(advantage * policy.log_prob(sampled).sum(-1)).mean()).backward()
        optimizer.step()
    for clips in batches:
        # The ids let simdiv drop the repeats with which the sampler pads the last batch.
        validation.add_batch(
            predictions=decode(logits[clips].argmax(-1)), references=[CLIPS[i] for i in clips], ids=clips
        )
    history.append(round(validation.compute()["cider_d"], 2))
if rank == 0:
    print("CIDEr-D by epoch:", history)
if ranks > 1:
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
