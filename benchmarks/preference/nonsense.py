"""Searches for the text that `preference` scores highest, by hill climbing over single words.

python -m benchmarks.preference.nonsense

One search seeks a single text for many clips. The others each see one clip's references, and draw on their words.
"""

import random
from collections import Counter

import numpy as np

import simdiv
from benchmarks import data
from simdiv.text.words import words

_CLIPS, _NEW_CLIPS, _SEEN_CLIPS = 24, 200, 4
_STEPS, _TRIES = 40, 24


def climb(scorer: simdiv.Scorer, clips: list[int], vocabulary: list[str], rng: random.Random) -> str:
    best = rng.sample(vocabulary, 8)
    for _ in range(_STEPS):
        tries = [best, *(_edited(best, vocabulary, rng) for _ in range(_TRIES))]
        best = tries[np.argmax(_scores(scorer, list(map(" ".join, tries)), clips))]
    return " ".join(best)


def _edited(text: list[str], vocabulary: list[str], rng: random.Random) -> list[str]:
    """With a word put in, taken out or replaced."""
    place = rng.randrange(len(text) + 1)
    put, taken = rng.choice([(1, 0), (0, 1), (1, 1), (2, 0)])
    return text[:place] + rng.choices(vocabulary, k=put) + text[place + taken :] or text


def _scores(scorer: simdiv.Scorer, texts: list[str], clips: list[int]) -> np.ndarray:
    """Each text's mean over the clips."""
    result = scorer.score([text for text in texts for _ in clips], clips * len(texts), details=True)
    return np.reshape(result["details"]["preference"], (len(texts), -1)).mean(axis=1)


def main() -> None:
    rng = random.Random(0)
    clips = rng.sample(data.clotho("validation"), _CLIPS + _NEW_CLIPS)
    scorer = simdiv.Scorer([clip[1:] for clip in clips], measures="preference")
    human = scorer.score([clip[0] for clip in clips], details=True)["details"]["preference"]
    counts = Counter(word for clip in data.clotho("development") for caption in clip for word in words(caption))
    common = [word for word, _ in counts.most_common(200)]
    print("| search | human | a reference | found | text |\n|---|---:|---:|---:|---|")
    text = climb(scorer, list(range(_CLIPS)), common + common[:20] * 5, rng)
    found = _scores(scorer, [text], list(range(_CLIPS, len(clips))))[0]
    print(f"| one text, on new clips | {np.mean(human[_CLIPS:]):.2f} | | {found:.2f} | {text} |", flush=True)
    for place, clip in enumerate(clips[:_SEEN_CLIPS]):
        text = climb(scorer, [place], words(" ".join(clip[1:])) + common[:20], rng)
        found, *copies = _scores(scorer, [text, *clip[1:]], [place])
        print(f"| one clip | {human[place]:.2f} | {max(copies):.2f} | {found:.2f} | {text} |", flush=True)


if __name__ == "__main__":
    main()
