"""What to do about a finding, as specific as its facts allow."""

from ingest.diagnosis.advice.diffs import advise_diff, advise_drift, advise_unapplied
from ingest.diagnosis.advice.errors import advise_error
from ingest.diagnosis.advice.steps import Advice, Step

__all__ = ["Advice", "Step", "advise_diff", "advise_drift", "advise_error", "advise_unapplied"]
