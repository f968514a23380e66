"""The whole loop as a user drives it: real OpenTofu, real curl and a real mail server."""

import json
import subprocess
import time

from tests.programs import require
from tests.services import wait_until

CONFIGURATION = 'resource "terraform_data" "deploy" {\n  input = timestamp()\n}\n'


def curl(installation, log, *options, **query):
    url = f"{installation.url}/api/v1/uploads?" + "&".join(f"{name}={value}" for name, value in query.items())
    command = [require("curl"), "-sS", "--noproxy", "*", "-H", f"Authorization: Bearer {installation.token}"]
    return json.loads(subprocess.run([*command, *options, url], input=log, capture_output=True, check=True).stdout)


def prove_a_perpetual_diff(installation, mail, folder):
    folder.mkdir()
    (folder / "main.tf").write_text(CONFIGURATION)
    for command in (["apply", "-auto-approve"], ["plan"]) * 2:
        log = subprocess.check_output([require("tofu"), *command], cwd=folder, stderr=subprocess.STDOUT)
        reply = curl(installation, log, "--data-binary", "@-", workspace="loop", commit="4f2a9c1", wait=60)
        assert reply["status"] == "processed"

    [finding] = installation.findings("loop")
    assert (finding["kind"], finding["confirmed"], finding["cause"]) == ("perpetual", True, "always_changing")
    wait_until(lambda: mail.messages, "the alert")
    # Longer than the alert job's round, so that a second message would have come.
    time.sleep(3)
    [message] = mail.messages
    assert message["To"] == "platform@example.com"
    for subtype in ("plain", "html"):
        body = message.get_body([subtype]).get_content()
        assert all(part in body for part in ("loop", "terraform_data.deploy", "known after apply", finding["url"]))
