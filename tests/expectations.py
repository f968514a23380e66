"""Compares findings, shaped like the API's items, with the `expect` of a recorded history."""


def faults(expected, open_findings, resolved_findings):
    """Each way in which a workspace's findings are not as expected. What `expected` leaves out is not checked."""
    found = []
    if "perpetual" in expected:
        found += _perpetual_faults(expected["perpetual"], open_findings)
    for kind in ("drift", "unapplied"):
        addresses = sorted({address for finding in _of_kind(kind, open_findings) for address in finding["addresses"]})
        if kind in expected and addresses != sorted(expected[kind]):
            found.append(f"{kind}: expected {sorted(expected[kind])}, found {addresses}")
    if "errors" in expected:
        found += _error_faults("open", expected["errors"], _of_kind("error", open_findings), exactly=True)
    if "resolved_errors" in expected:
        wanted = expected["resolved_errors"]
        found += _error_faults("resolved", wanted, _of_kind("error", resolved_findings), exactly=not wanted)
    return found


def _of_kind(kind, findings):
    return [finding for finding in findings if finding["kind"] == kind]


def _perpetual_faults(wanted, findings):
    causes = {}
    for finding in _of_kind("perpetual", findings):
        for address in finding["addresses"] if finding["confirmed"] else ():
            causes.setdefault(address, set()).add(finding["cause"])
    if causes.keys() != wanted.keys():
        yield f"perpetual: expected {sorted(wanted)}, found {sorted(causes)}"
    for address in sorted(causes.keys() & wanted.keys()):
        if not causes[address].issubset(wanted[address]):
            yield f"cause of {address}: expected one of {wanted[address]}, found {sorted(causes[address])}"


def _error_faults(status, wanted, errors, *, exactly):
    summary = [(error["category"], error["addresses"], error["flags"]) for error in errors]
    if exactly and len(errors) != len(wanted):
        yield f"{status} errors: expected {len(wanted)}, found {summary}"
    for entry in wanted:
        if not any(_fits(entry, error) for error in errors):
            yield f"{status} errors: expected {entry}, found {summary}"


def _fits(entry, error):
    same_addresses = not entry["addresses"] or sorted(entry["addresses"]) == sorted(error["addresses"])
    has_flags = set(error["flags"]).issuperset(entry.get("flags", ()))
    return error["category"] in entry["category"] and same_addresses and has_flags
