"""What a job's log is told, where the words say more than the gate's counts."""

from tests import logs

CREATED = """
Terraform will perform the following actions:

  # demo_rule.web will be created
  + resource "demo_rule" "web" {
      + protocol = "TCP"
    }

Plan: 1 to add, 0 to change, 0 to destroy.
demo_rule.web: Creating...
demo_rule.web: Creation complete after 0s [id=rule-web]

Apply complete! Resources: 1 added, 0 changed, 0 destroyed.
"""


def test_what_did_not_hold_is_called_so_and_gates_as_drift(upload):
    upload(CREATED, commit="c1")
    verdict = upload(logs.plan(), commit="c1")["verdict"]

    assert verdict["summary"] == "1 change did not hold after an earlier apply"
    assert verdict["counts"]["drift"] == 1
    assert "[Did not hold]" in verdict["markdown"]


def test_a_scheduled_check_of_an_untracked_branch_says_so_and_passes_no_gate(upload):
    pushed = upload(logs.plan(), branch="trunk")["verdict"]
    scheduled = upload(logs.plan(), branch="trunk", interval="24h")["verdict"]

    assert "not of the tracked branch" in scheduled["summary"]
    assert (pushed["complete"], scheduled["complete"]) == (True, False)
