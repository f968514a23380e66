"""The commands of a first upload, with this installation's address in them."""

from django.conf import settings


def snippets() -> dict[str, str]:
    url = settings.PUBLIC_URL
    return {
        "token": "driftboard token create ci --scope upload",
        "client": (
            f"export DRIFTBOARD_URL={url}\n"
            f"curl -fsSO {url}/client/driftboard.pyz\n"
            "python3 driftboard.pyz run --workspace prod -- terraform plan -out=tfplan"
        ),
        "curl": (
            "terraform plan 2>&1 | tee plan.log\n"
            'curl -sS --fail-with-body --data-binary @plan.log -H "Authorization: Bearer $DRIFTBOARD_TOKEN" \\\n'
            f'  "{url}/api/v1/uploads?workspace=prod&commit=$(git rev-parse HEAD)"'
        ),
        "apply": "python3 driftboard.pyz run --workspace prod -- terraform apply tfplan",
    }
