"""The labels that Hustings puts on Prefect's flow runs."""

MODEL = "hustings.model"
OUTCOME = "hustings.outcome"
AFTERMATH = "hustings.aftermath"  # of a run that died: whether it was taken up again
FRUITLESS = "hustings.fruitless"  # how many times in a row it was taken up since it last got further
PROGRESS = "hustings.progress"

TAKEN_UP = "It was taken up again."
