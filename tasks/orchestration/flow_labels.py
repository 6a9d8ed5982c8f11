"""The labels that Hustings puts on Prefect's flow runs."""

MODEL = "hustings.model"
OUTCOME = "hustings.outcome"
RECOVERY = "hustings.aftermath"  # of a run that died: whether it was taken up again
RETRIES = "hustings.fruitless"  # how many times in a row it was taken up since it last got further
HEARTBEAT = "hustings.heartbeat"  # when the run last said that it is alive
PROGRESS = "hustings.progress"

RETRIED = "It was taken up again."

SCHEDULED = "auto-scheduled"  # Prefect's tag on the runs of a schedule
UNATTENDED = "unattended"  # the tag that takes its place when such a run is taken up again
MISSED = "Missed"  # the state of a scheduled run that a later one replaced
