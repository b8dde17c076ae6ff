import math
from itertools import permutations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import same, sentences

from simdiv import InputError, SimdivWarning, vocab_bias
from simdiv.datasets.macs import HINTS


def sounds(caption, hints, **options):
    matches = vocab_bias([caption], hints, details=True, **options)["details"]["matches"][0]
    return [(match["text"], match["hinted"]) for match in matches]


def test_the_papers_two_examples(load_module):
    captions = ["whistling footsteps and adults talking", "adults talking and someone whistling"]
    details = load_module("vocab_bias").compute(predictions=captions, hints=HINTS, details=True)["details"]
    assert details["tag_bias"] == [2 / 3, 1 / 2]
    assert details["word_bias"] == [3 / 4, 2 / 3]
    assert details["unmentioned_hints"] == pytest.approx([8 / 10, 9 / 10])


@pytest.mark.parametrize(
    ("caption", "hints", "expected"),
    [
        ("a bird sings", ["birds_singing"], [("bird sings", True)]),
        ("The Birds are singing!", ["Birds singing"], [("Birds are singing", True)]),
        ("a carpet", ["car"], []),
        ("dog barking", ["Dog", "Bark"], [("dog barking", True)]),
        ("dog barking", ["/m/0bt9lr"], [("dog barking", True)]),
        ("a man talks", ["Speech"], [("man talks", True)]),
        (
            "a man speaks, a woman speaks",
            ["Male speech, man speaking"],
            [("man speaks", True), ("woman speaks", False)],
        ),
        ("a fire truck", ["Fire"], [("fire truck", False)]),
        ("the cafe\u0301’s kazoos", ["kazoo"], [("kazoos", True)]),
    ],
)
def test_matches(caption, hints, expected):
    assert sounds(caption, hints) == expected


# Model-written and model-labelled.
@pytest.mark.parametrize(
    ("caption", "hint", "words"),
    [
        ("Singing birds", "birds singing", "Singing birds"),
        ("a park with singing little birds", "birds singing", "singing little birds"),
        ("birds are loudly singing", "birds singing", "birds are loudly singing"),
        ("Wind, and birds can be heard singing.", "birds singing", "birds can be heard singing"),
        ("the voices of children", "children voices", "voices of children"),
        ("the voices of several young children", "children voices", "voices of several young children"),
        ("a barking dog", "dog barking", "barking dog"),
        ("the barking of a small dog", "dog barking", "barking of a small dog"),
        ("adults are quietly talking", "adults talking", "adults are quietly talking"),
        ("the noise of traffic", "traffic noise", "noise of traffic"),
        ("the meowing of a cat", "Cat", "meowing of a cat"),
        ("a bird sings", "singing birds", "bird sings"),
        ("a kazoo softly drones", "droning kazoos", "kazoo softly drones"),
        ("seals' cries", "the cries of seals", "seals' cries"),
        ("a St. Bernard", "St. Bernard", "St. Bernard"),
    ],
)
def test_a_hint_in_other_word_orders(caption, hint, words):
    assert [text for text, hinted in sounds(caption, [hint]) if hinted] == [words]


@pytest.mark.parametrize(
    ("caption", "hint"),
    [
        ("dog hot", "hot dog"),
        ("it is hot. A dog pants", "hot dog"),
        ("a dog and singing", "dog singing"),
        ("a truck fire", "Fire truck"),
        ("near the fire a truck stops", "Fire truck"),
        ("birds, singing and clapping", "birds singing"),
        ("singing; birds", "birds singing"),
        ("birds - singing", "birds singing"),
        ("birds are not singing", "birds singing"),
        ("a woman singing birds flying", "birds singing"),
        ("someone singing a bird flies", "birds singing"),
        ("someone sings birds", "birds singing"),
    ],
)
def test_the_same_words_are_not_always_the_hint(caption, hint):
    assert not any(hinted for _, hinted in sounds(caption, [hint]))


def test_own_vocabulary():
    vocabulary = {"hot dog": [], "sofa": ["couch"], "dog": []}
    found = sounds("a dog eats a hot dog on the couch in the rain", ["dog", "sofa"], vocabulary=vocabulary)
    assert found == [("dog", True), ("hot dog", False), ("couch", True)]
    assert sounds("dog barking", ["Dog"], vocabulary=["Dog", "Bark"]) == [("dog barking", True)]
    assert sounds("zwei Hunde", ["Hund"], vocabulary=["Katze"], language="de") == [("Hunde", True)]


def test_a_caption_without_a_sound_is_left_out():
    result = vocab_bias(["a siren and rain", "nothing at all"], [["siren", "Music"], ["Rain"]])
    expected = {"tag_bias": 0.5, "coverage": 0.5, "unmentioned_hints": 0.75}
    assert {key: result[key] for key in expected} == expected
    with pytest.warns(SimdivWarning, match="no caption mentions") as caught:
        assert math.isnan(vocab_bias(["nothing at all"], ["Rain"])["tag_bias"])
    assert len(caught) == 1


def test_chance_is_the_mean_over_all_shuffles():
    clips = [["a dog barks and rain falls", "rain"], ["a siren"], ["music and a siren and a dog"], ["wind"]]
    hints = [["Dog"], ["Siren", "Rain"], ["Music", "Dog", "Bark"], []]
    result, shuffled = vocab_bias(clips, hints), [vocab_bias(clips, order) for order in permutations(hints)]
    for key in ("tag_bias", "word_bias"):
        assert result[f"{key}_chance"] == pytest.approx(fmean(other[key] for other in shuffled))
    assert "tag_bias_chance" not in vocab_bias(clips, ["Dog"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hints": None}, "hints is missing"),
        ({"hints": "dog"}, "list is expected"),
        ({"hints": [["dog"], ["cat"]]}, "1 predictions and 2 hints"),
        ({"hints": ["/m/nothing"]}, "no AudioSet class"),
        ({"hints": ["..."]}, "no word"),
        ({"hints": ["Hund"], "language": "de"}, "own vocabulary"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        vocab_bias(["a dog"], **arguments)


@given(st.lists(st.tuples(sentences, st.lists(st.sampled_from(["Dog", "Bird", "rain falls"]))), min_size=1, max_size=6))
def test_order_does_not_matter_and_shares_are_shares(rows):
    result = vocab_bias(*zip(*rows, strict=True))
    assert same(vocab_bias(*zip(*rows[::-1], strict=True)), result)
    assert not any(value < 0 or value > 1 + 1e-12 for value in result.values())
