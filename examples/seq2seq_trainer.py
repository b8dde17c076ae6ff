"""Scores a captioner after every epoch of `Seq2SeqTrainer`. The tiny model learns to caption a list of tags."""

import tempfile
from typing import Any

import evaluate
import numpy as np
from transformers import (
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    T5Config,
    T5ForConditionalGeneration,
    set_seed,
)

import simdiv

# Model-written: each clip's tags, and its captions.
CLIPS = {
    "dog": ["a dog barks in the yard", "a dog is barking loudly"],
    "rain": ["rain falls on a roof", "heavy rain is falling outside"],
    "bell": ["a bell rings three times", "a church bell is ringing"],
    "car": ["a car drives past quickly", "a car is passing on the road"],
}

set_seed(0)
tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
config = T5Config(d_model=32, d_ff=64, d_kv=8, num_layers=1, num_heads=4, dropout_rate=0, decoder_start_token_id=0)
references = list(CLIPS.values())
metrics = evaluate.combine(
    [
        simdiv.load("caption_similarity"),
        simdiv.load("lexical_diversity", train_captions=references, window=10, hdd_draws=10),
    ]
)


def compute_metrics(output: Any) -> dict[str, float]:
    ids = np.where(output.predictions < 0, tokenizer.pad_token_id, output.predictions)  # Trainer pads with -100
    # The labels hold one caption a clip; scoring wants them all, in the order of the evaluation set.
    return metrics.compute(predictions=tokenizer.batch_decode(ids, skip_special_tokens=True), references=references)


with tempfile.TemporaryDirectory() as folder:
    examples = [tokenizer(tags, text_target=captions[0]) for tags, captions in CLIPS.items()]
    trainer = Seq2SeqTrainer(
        model=T5ForConditionalGeneration(config),
        args=Seq2SeqTrainingArguments(
            folder,
            num_train_epochs=3,
            learning_rate=0.02,
            eval_strategy="epoch",
            save_strategy="no",
            predict_with_generate=True,
            generation_max_length=12,
            disable_tqdm=True,
        ),
        train_dataset=examples * 60,
        eval_dataset=examples,
        data_collator=DataCollatorForSeq2Seq(tokenizer),
        compute_metrics=compute_metrics,
    )
    trainer.train()
print(
    "CIDEr-D by epoch:", [round(log["eval_cider_d"], 2) for log in trainer.state.log_history if "eval_cider_d" in log]
)
