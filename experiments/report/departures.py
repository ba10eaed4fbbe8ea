"""Where each `paper` variant departs from its paper. Settings come from the records."""

from experiments.report.summary import Results

_TRAINING = (
    "Training: {optimizer} at {learning_rate}, batches of {batch_size} bucketed by length, at most "
    "{epochs} epochs (patience {patience}), weights averaged over {averaging:g} epochs, dropout "
    "{dropout} before the classifier and {input_dropout} on each distinct word's features. "
)
_DEPARTURES = {
    "cbsa": [
        "The corpus copy has 5,916 of the paper's 6,000 reviews. The paper's result tables could "
        "not be found, so only its claims can be compared.",
        "Vectors: {vectors}, with the hotel corpus taken out, centred and scaled to one length. "
        "N-grams are averaged, not summed, and updated once for each block of text.",
        "The paper does not give these: {units} units, mean pooling, reviews cut at {max_length} "
        "words, and the stop words.",
        _TRAINING + "Whole words are dropped at {word_dropout}. A tenth of the training texts "
        "chooses the epoch.",
    ],
    "lcr-rot": [
        "Vectors: {vectors}. The paper used 300-d GloVe.",
        "A tenth of the training sentences chooses the epoch. The authors' code reports its best "
        "epoch on the test set.",
        _TRAINING + "Word vectors are pushed adversarially by {adversarial} of their length. The "
        "paper used SGD with momentum, L2 and uniform initial weights.",
    ],
    "sentic": [
        "Vectors: {vectors}. The paper used 150-d skip-gram vectors from Yelp and Amazon reviews.",
        "Concepts: {concepts}, found by matching words and their dictionary forms. The paper used "
        "AffectiveSpace and a syntactic parser. SenticNet 6 has no properties such as KindOf-food, "
        "so a verdict on knowledge is about SenticNet 6 only.",
        "We report the mean over seeds; the paper reports its best run on validation data.",
        _TRAINING + "The authors trained for 10 epochs with Adam at 0.001 and batches of 16.",
    ],
}


def departures(results: Results) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for experiment in (name for name in results.runs if "stand-in" not in name):
        paper = experiment.split("/")[0]
        for record in results.of(experiment, "paper")[:1]:
            values = record["settings"] | {role: t["name"] for role, t in record["tables"].items()}
            values["batch_size"] = values["batch_size"] or "a fiftieth of the rows (8 to 64)"
            found.setdefault(paper, [line.format(**values) for line in _DEPARTURES[paper]])
    return found
