"""Searches for the text that `preference` scores highest, by hill climbing over single words.

python -m benchmarks.preference.nonsense

Two searches seek one text for many clips. The others each see one clip's references, and draw on their words.
"""

import random
from collections import Counter

import numpy as np

import simdiv
from benchmarks import data
from benchmarks.preference.corruptions import FOR_TESTING
from simdiv.text.words import words

_CLIPS, _NEW_CLIPS, _SEEN_CLIPS = 48, 200, 4
_STEPS, _TRIES = 40, 24


def climb(scorer: simdiv.Scorer, clips: list[int], best: list[str], vocabulary: list[str], rng: random.Random) -> str:
    for _ in range(_STEPS):
        tries = [best, *(_edited(best, vocabulary, rng) for _ in range(_TRIES))]
        best = tries[np.argmax(_scores(scorer, list(map(" ".join, tries)), clips).mean(axis=1))]
    return " ".join(best)


def _edited(text: list[str], vocabulary: list[str], rng: random.Random) -> list[str]:
    """With a word put in, taken out or replaced."""
    place = rng.randrange(len(text) + 1)
    put, taken = rng.choice([(1, 0), (0, 1), (1, 1), (2, 0)])
    return text[:place] + rng.choices(vocabulary, k=put) + text[place + taken :] or text


def _scores(scorer: simdiv.Scorer, texts: list[str], clips: list[int]) -> np.ndarray:
    """Text x clip."""
    result = scorer.score([text for text in texts for _ in clips], clips * len(texts), details=True)
    return np.reshape(result["details"]["preference"], (len(texts), -1))


def main() -> None:
    rng = random.Random(0)
    clips = rng.sample(data.clotho("validation"), _CLIPS + _NEW_CLIPS)
    scorer = simdiv.Scorer([clip[1:] for clip in clips], measures="preference")
    human = scorer.score([clip[0] for clip in clips], details=True)["details"]["preference"]
    counts = Counter(word for clip in data.clotho("development") for caption in clip for word in words(caption))
    common = [word for word, _ in counts.most_common(200)]
    strangers = scorer.score([clip[0] for clip in clips[1:] + clips[:1]])["preference"]
    print(f"Another clip's caption scores {strangers:.2f}.\n")
    print("| search | human | a reference | found | text |\n|---|---:|---:|---:|---|")
    new = list(range(_CLIPS, len(clips)))
    for start in (rng.sample(common, 8), words(FOR_TESTING.generic[0])):
        text = climb(scorer, list(range(_CLIPS)), start, common + common[:20] * 5, rng)
        found = _scores(scorer, [text], new)[0]
        search = f"one text; on new clips it beats {np.mean(found > human[_CLIPS:]):.1%} of human captions"
        print(f"| {search} | {np.mean(human[_CLIPS:]):.2f} | | {found.mean():.2f} | {text} |", flush=True)
    for place, clip in enumerate(clips[:_SEEN_CLIPS]):
        own = words(" ".join(clip[1:])) + common[:20]
        text = climb(scorer, [place], rng.sample(own, 8), own, rng)
        found, *copies = _scores(scorer, [text, *clip[1:]], [place])[:, 0]
        print(f"| one clip | {human[place]:.2f} | {max(copies):.2f} | {found:.2f} | {text} |", flush=True)


if __name__ == "__main__":
    main()
