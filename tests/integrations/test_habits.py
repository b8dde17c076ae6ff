"""`evaluate.combine`, and calls that fail and are made again."""

import datasets
import evaluate
import pytest
from support import same

import simdiv
from simdiv import InputError, SimdivWarning

A = {"predictions": ["a b", "c"], "references": ["a b", "x"]}
B = {"predictions": ["d e f g"], "references": ["d"]}
BOTH = (1 + 0 + 0.25) / 3


class Counting(evaluate.Metric):
    """Somebody else's module."""

    def _info(self):
        text = datasets.Value("string")
        return evaluate.MetricInfo("", "", datasets.Features(predictions=text, references=text))

    def _compute(self, predictions, references):
        return {"items": len(predictions)}


@pytest.fixture(params=["alone", "combined"])
def module(request, load_module):
    scores = load_module("caption_similarity", measures="jaccard")
    return scores if request.param == "alone" else evaluate.combine([load_module("lexical_diversity"), scores])


@pytest.mark.parametrize(
    "mistake", [{"detail": True}, {"measures": "blue"}, {"references": [None]}, {"references": ["..."]}]
)
def test_a_corrected_compute_has_the_added_items_and_its_own(module, mistake):
    module.add_batch(**A)
    with pytest.raises(InputError):
        module.compute(**B | mistake)
    result = module.compute(**B)
    assert (result["jaccard"], result.get("token_count", 7)) == (pytest.approx(BOTH), 7)


def test_a_failed_compute_can_be_retried(module):
    module.add_batch(**A)
    with pytest.raises(InputError):
        module.compute(window=5)  # which the first of the combined modules takes
    result = module.compute()
    assert (result["jaccard"], result.get("token_count", 3)) == (0.5, 3)


def test_the_next_epoch_does_not_inherit_a_failed_one(module):
    module.add_batch(**A)
    with pytest.raises(InputError):
        module.compute(**B, detail=True)
    with pytest.warns(SimdivWarning, match="2 items that were added before"):
        module.add_batch(**B)
    assert module.compute()["jaccard"] == 0.25


def test_ids_pass_through_combine(module):
    module.add_batch(**A, ids=[0, 1])
    module.add(prediction="a b", reference="a b", ids=0)
    assert module.compute()["jaccard"] == 0.5
    with pytest.raises(InputError, match="Did you mean 'ids'"):
        module.add_batch(**A, id=[0, 1])


def test_a_batch_that_one_module_refuses_reaches_none(load_module):
    modules = [Counting(), load_module("lexical_diversity"), load_module("caption_similarity", measures="jaccard")]
    combined = evaluate.combine(modules)
    with pytest.raises(InputError):
        combined.add_batch(A["predictions"], ["a b", None])
    combined.add_batch(A["predictions"], A["references"])
    result = combined.compute()
    assert (result["items"], result["token_count"], result["jaccard"]) == (2, 3, 0.5)


def test_rare_inputs_of_sts_pass_through_combine(load_module):
    inputs = {
        "predictions": [1, 2, 4, 3],
        "references": [1, 2, 3, 4],
        "baseline_scores": [4, 2, 3, 1],
        "item_ids": [0, 0, 1, 2],
    }
    combined = evaluate.combine([load_module("cross_lingual_sts")])
    combined.add_batch(**inputs)
    result = combined.compute()
    assert result["spearman_difference"] == pytest.approx(0.8 - -0.8)
    assert same(result, simdiv.cross_lingual_sts(**inputs))


def test_a_combination_of_other_peoples_modules_is_as_it_was(load_module):
    load_module("lexical_diversity")
    combined = evaluate.combine([Counting()])
    combined.add("a", "b")
    assert combined.compute() == {"items": 1}
