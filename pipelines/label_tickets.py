"""The Python workflow: fit on a few labels, see how it went, save, load and predict.

python pipelines/label_tickets.py [MODEL_FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from textviews import MultiViewClassifier, load

TICKETS = Path(__file__).parents[1] / "data" / "tickets.csv"
NEW_TICKETS = ["My card was charged twice this month", "The reset link never reaches my inbox"]


def main(model_folder: str) -> None:
    tickets = pd.read_csv(TICKETS)
    model = MultiViewClassifier().fit(tickets["text"], tickets["label"])
    print(pd.DataFrame(model.history_).to_string(index=False), end="\n\n")

    tickets = tickets.assign(guess=model.transduction_, confidence=model.confidence_)
    print("The least sure:")
    print(tickets.nsmallest(5, "confidence")[["guess", "confidence", "text"]], end="\n\n")

    model.save(model_folder)
    for text, guess in zip(NEW_TICKETS, load(model_folder).predict(NEW_TICKETS), strict=True):
        print(f"{guess}: {text}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if len(sys.argv) > 1 else scratch)
