"""The rules that give an error its category. The first that matches wins, so the strongest evidence comes first."""

import re
from typing import Literal, NamedTuple

# "summary" is matched from its start and "code" and "status" whole. "phrase" is the text with its names masked.
Evidence = Literal["summary", "code", "phrase", "status"]


class Rule(NamedTuple):
    name: str
    category: str
    evidence: Evidence
    pattern: re.Pattern[str]


def _rules(evidence: Evidence, table: dict[str, dict[str, str]]) -> list[Rule]:
    # Each line of a pattern is one more alternative.
    return [
        Rule(name, category, evidence, re.compile("|".join(map(str.strip, lines.strip().splitlines())), re.IGNORECASE))
        for category, patterns in table.items()
        for name, lines in patterns.items()
    ]


# What Terraform, OpenTofu and the plugin libraries say themselves.
_CORE = {
    "provider_crash": {
        "plugin crashed": r"The \S+ plugin crashed|(?:Terraform|OpenTofu) crash",
        "plugin died": r"Plugin did not respond|Plugin error|.*transport is closing|.*plugin exited",
    },
    "inconsistent_plan": {"inconsistent plan": r"Provider produced (?:inconsistent final|(?:an )?invalid) plan"},
    "inconsistent_result": {
        "inconsistent result": r"Provider (?:produced|returned) (?:inconsistent|invalid|null|unexpected|different)",
        "incomplete result": r"Missing Resource (?:State|Identity) After|Unexpected Identity Change",
    },
    "state_schema": {
        "state upgrade": r"""
            Resource instance managed by newer provider|Invalid resource state upgrade|Missing resource schema
            Failed to (?:decode (?:resource|.*state)|encode result of resource state|upgrade (?:resource )?state)
            Unable to (?:Read Previously Saved State|Upgrade Resource)|.*UpgradeResourceState
        """,
        "state decoding": r"""
            (?:a )?(?:bool|number|string|list|set|map|object|tuple)(?: of \w+)? (?:is )?required$
            unsupported attribute "|missing expected [\[{]|.*\bfrom (?:prior|previous) state|.*flatmap
        """,
    },
    "state_lock": {"state lock": r"(?:Error|Failed) (?:\w+ )?(?:acquir|releas|lock|unlock)\w* (?:\w+ ){0,2}state"},
    "stale_plan": {
        "saved plan": r"""
            Saved plan (?:is|does|has)|Cannot apply incomplete plan|Failed to (?:load|read) .*plan file
            (?:Invalid|Incompatible) plan file|plan files cannot be transferred|Failed to read plan
        """,
    },
    "state_backend": {
        "state storage": r"""
            (?:Failed to|Error|Unable to) (?:sav|persist|load|refresh|writ|upload|read|inspect|cop|find)\w* (?:the |remote )?states?\b
            (?:Failed to|Error) (?:get|select|list)\w* (?:existing )?workspace|Unsupported state file format
            Error accessing remote state|state (?:snapshot|data in)|Error (?:configuring|loading) (?:the )?backend "
        """,
    },
    "init": {
        "provider installation": r"""
            Failed to (?:query available|resolve|install|instantiate|load|obtain|validate installed) (?:provider|plugin)
            Incompatible (?:provider|API) version|Required plugins are not installed|Missing required provider
            Inconsistent dependency lock file|Could not load plugin|Invalid provider registry host|Provider requirements
            .*(?:cached|local) package for|Error (?:while )?installing provider|Provider dependency changes
        """,
        "module installation": r"""
            Failed to (?:download|retrieve|expand) .*module|Module (?:not (?:installed|found)|source has|version req|has no)
            Unreadable module|Error accessing remote module registry|Unresolvable module version|Failed to download
        """,
        "backend set-up": r"Backend (?:configuration changed|initialization required)|Initialization required",
        "tool version": r"Unsupported (?:Terraform|OpenTofu) Core version|Incompatible module",
    },
    "provisioner": {
        "provisioner": r"""
            [\w-]+ provisioner error|Error running command|error executing ".*exited with status
            External Program (?:Execution|Lookup) Failed|failed to execute "|Unexpected External Program Results
        """,
    },
    "interrupted": {
        "interrupt": r"""
            execution halted|Request cancell?ed|operation (?:was )?cancell?ed|interrupted|(?:Apply|Run) cancell?ed
            The command exited with code (?:130|137|143)\b
        """,
    },
    "not_found": {"import of nothing": r"Cannot import non-existent remote object"},
    "already_exists": {"already managed": r"Resource already managed by"},
    "configuration": {
        "language": r"""
            (?:Unsupported|Missing(?: required)?|Unexpected|Extraneous|Duplicate|Insufficient|Too many|Unclosed) [\w" -]{0,60}(?:argument|attribute|block|configuration|definition|declaration|expression|separator|label|key|value)s?$
            Reference to |Cycle:|Self-referential|No value for required variable|Unknown variable|Call to unknown function
            Error in function call|(?:Variables|Function calls) not allowed|Incorrect (?:attribute |value )|Not enough
            Inconsistent conditional|Argument or block definition required|Attribute redefined|Missing (?:newline|item|map)
            Iteration over|Attempt to (?:get|index)|Output refers to sensitive|Unterminated|Value for undeclared
            Invalid (?:count|for_each|index|reference|function|template|expression|operand|character|block|legacy|dynamic)
            Invalid (?:resource type|data source|type spec|default value|value for (?:\w+ )?(?:variable|argument)|multi-line)
            Invalid (?:provider configuration|import|single-argument|escape|quoted|depends_on|target|attribute name)
        """,
        "lifecycle": r"""
            Instance cannot be destroyed|Provider configuration not present|Moved object still|Import block target
            (?:Resource|Module output value|Check block) (?:precondition|postcondition|assertion) failed
            Configuration for import target|No configuration files|error asking for approval
        """,
        "schema validation": r"""
            Conflicting configuration arguments|Invalid combination of arguments|Invalid or unknown key|ExactlyOne|ConflictsWith
            Invalid Attribute (?:Value|Combination|Configuration)|Value for unconfigurable|Computed attributes? cannot
            (?:Missing|Invalid) Configuration for|expected .{1,80} to (?:be|not|contain|match)|invalid value for \S+ \(
            "[\w.]+"(?::| \(.*\))? (?:conflicts|required|one of|only one|all of|must|cannot|can only|is an invalid|contains|doesn't|isn't)
        """,
    },
}

# Codes that name one kind of fault.
_CODES = {
    "rate_limit": {
        "throttling code": r"""
            .*(?:Throttl|TooManyRequests|RateLimit|RateExceeded|RequestLimitExceeded|SlowDown|ThroughputExceeded).*
        """,
    },
    "quota": {
        "quota code": r"""
            .*(?:Quota|LimitExceeded|LimitReached|Insufficient\w*(?:Capacity|Addresses|Balance)|PoolExhausted).*
            TooMany(?!Requests|Updates).*|SkuNotAvailable|.*AllocationFailed|Max\w+(?:Exceeded|Reached).*
        """,
    },
    "auth": {
        "credentials code": r"""
            .*(?:(?:Expired|Invalid)(?:Authentication|Identity|Client|Access|Security)?Token|TokenExpired|InvalidAccessKey).*
            .*(?:Signature|Unauthenticated|NotAuthenticated|AuthenticationFail|UnrecognizedClient|NoCredential).*
            AuthFailure|RequestExpired|Invalid(?:Grant|Client|Credentials)|AADSTS\d+|28P01|28000|1045|390100|E0000011
        """,
    },
    "permission": {
        "permission code": r"""
            .*(?:AccessDenied|PermissionDenied|Authorization(?:Failed|Error|Failure|Permission)|RequestDenied).*
            .*(?:UnauthorizedOperation|DisallowedBy|Insufficient(?:Permission|Privilege|Scope)|AccessNotConfigured).*
            ServiceDisabled|OptInRequired|MissingSubscriptionRegistration|42501|1044|1142|1227|003001|E0000006
        """,
    },
    "already_exists": {
        "duplicate code": r"""
            .*(?:Already(?:Exist|Owned|Taken|Associated)|Duplicate|Uniqueness|NameInUse|(?<!Not)Exists).*|42710|42P0[467]|23505|1007|1062
        """,
    },
    "not_found": {"missing code": r"(?!NotAuthorized).*(?:NotFound|NoSuch|NotExist|NonExistent).*|42704|3D000|1049"},
    "in_use": {
        "dependency code": r"""
            (?!ResourceInUseException).*(?:InUse|DependencyViolation|DeleteConflict|NotEmpty|CannotBeDeleted|Locked).*|2BP01|55006
        """,
        "concurrency code": r".*(?:InProgress|Concurrent|OperationAborted|PriorRequestNotComplete).*",
    },
}

_PHRASES = {
    "interrupted": {"cancelled": r"context cancell?ed|signal: (?:interrupt|terminated)"},
    "rate_limit": {
        "too fast": r"""
            rate[ _]?limit(?:ed|s? (?:\w+ ){0,3}(?:exceeded|reached|hit))|exceeded (?:\w+ ){0,3}rate limit|secondary rate
            too many requests|\brate exceeded|\bthrottled|being throttl|(?:requests|queries|operations) per (?:second|minute)
            abuse detection|slow down|request limit exceeded|retry quota exceeded|limit .{0,60} per minute
        """,
    },
    "quota": {
        "limit reached": r"""
            quota\b.{0,60}\b(?:exceeded|reached|exhausted)|exceed\w* .{0,60}\bquota|(?:insufficient|enough|over|out of) (?:\w+ ){0,2}quota
            (?<!time )(?<!retry )limits? (?:\w+ ){0,4}(?:exceeded|reached)|(?:reached|hit) (?:\w+ ){0,4}(?:limit|maximum)
            maximum number of .{0,60}(?:reached|exceeded)|exceed\w* (?:\w+ ){0,3}(?:limit|maximum (?:allowed )?number)
        """,
        "no capacity": r"""
            out of (?:host )?(?:capacity|stock)|(?:insufficient|not enough|not have (?:enough|sufficient)) (?:\w+ |\* ){0,2}(?:capacity|resources|space|memory|addresses|funds|hosts)
            no space left|no more (?:\w+ ){1,2}available|no valid host was found
        """,
    },
    "auth": {
        "no credentials": r"""
            no valid credential|(?:find|load|retrieve|refresh|get|obtain|locate)\w* (?:\w+ ){0,3}credentials|az login
            (?:missing|no) (?:\w+ ){0,2}(?:credentials|token|api key)|(?:credentials|token|api key) (?:\w+ ){0,2}(?:required|missing|not (?:found|set|provided))
            asked for the client to provide credentials|must be logged in|getting credentials|building (?:\w+ )?authorizer
        """,
        "bad credentials": r"""
            (?:bad|invalid|incorrect|wrong|expired) (?:\w+ ){0,2}(?:credentials|token|api key|access key|client secret)
            (?:token|credentials?|session|secret|api key|password)\b(?: \w+){0,6} (?:expired|invalid|revoked|incorrect)
            authentication (?:failed|failure|error|required)|(?:unable to|failed to|could not|couldn't|cannot) authenticate
            requires authentication|login failed|cannot fetch token|incorrect user ?name|invalid_grant|not authenticated
        """,
    },
    "permission": {
        "denied": r"""
            permissions? denied|access (?:is |was )?denied|not authori[sz]ed to|(?:insufficient|missing|lacks?) (?:\w+ )?(?:permission|privilege|scope|rights)
            not have (?:\w+ |\* ){0,3}(?:permission|authori[sz]ation|access|privilege)|is forbidden: User|not accessible by
            must (?:have|be) (?:\w+ ){0,2}(?:admin|owner|superuser)|required \* permission|permission \* denied|permission check failed
            explicit deny|denied by (?:\w+ ){0,3}policy|API has not been used in project|only superusers?
        """,
    },
    "already_exists": {
        "exists": r"""
            already[ _](?:exists?|(?:been )?(?:taken|registered|created|defined)|owned|present|a member|have)
            (?:name|address|e-?mail|key)\b.{0,60}already (?:in use|used)|cannot \* a name that is still in use
            duplicate (?:key|entry|name|record|resource)|must be unique|is not unique|same name (?:\w+ )?exists
        """,
    },
    "in_use": {
        "has dependants": r"""
            \bin[ -]use\b|being (?:used|utili[sz]ed)|(?:still|currently) (?:\w+ )?(?:attached|referenced|used|assigned|associated|has|contains)
            (?:is )?not empty\b|has (?:a |some )?dependen|depends? on it|is (?:used|referenced) by|deletion[ _]protection
            already (?:attached|associated|assigned)
        """,
        "busy": r"""
            another (?:\w+ ){0,2}(?:operation|update|request|process|task)|(?:operation|update|change) (?:\w+ ){0,2}in progress
            is (?:currently )?(?:locked|busy)|concurrent (?:\w+ )?(?:update|modification|operation|change)|object has been modified
            can't lock file|pending (?:event|operation)
        """,
    },
    "network": {
        "connection": r"""
            dial (?:tcp|udp|unix)|no such host|connection (?:refused|reset|closed|timed out)|broken pipe|no route to host
            network is unreachable|(?:: |unexpected )EOF\b|server misbehaving|name resolution|proxyconnect|i/o timeout
            http2: |forcibly closed|cluster unreachable|stream error|bad connection|(?:cannot|could not|unable to) connect to
        """,
        "TLS": r"x509: |\btls: |TLS handshake|gave HTTP response to HTTPS|certificate (?:signed by unknown|verify failed)",
    },
    "timeout": {
        "gave up waiting": r"""
            timeout while waiting|timed out|deadline exceeded|context deadline|timeout (?:exceeded|expired|reached|after|waiting|error)
            did not (?:complete|finish|become \w+) (?:with)?in|exceeded max wait|(?<!gateway): timeout(?:$| -)
        """,
    },
    "not_found": {
        "missing": r"""
            not[ _]found|(?:does not|doesn't|do not|did not) exist|no such |(?:could not|couldn't|cannot|can't|unable to|failed to) (?:find|locate|be found)
            no (?:\w+ |\* ){0,4}(?:found|matched|exists)|returned no results|no matches for kind|could not resolve to|empty result|no longer exists
        """,
    },
    "api_server_error": {
        "server fault": r"""
            internal (?:server |service )?(?:error|failure)|service (?:is )?(?:\w+ )?unavailable|bad gateway|gateway time
            temporar\w+ (?:unavailable|overload)|unable to handle the request|error on the server|backend error
        """,
    },
    "operation_failed": {
        "ended badly": r"""
            unexpected state|(?:operation|task|job|deployment|provisioning|release \*|creation) (?:\w+ |\* )?(?:failed|ended)
            (?:failed|error) (?:state|status)|(?:state|status):? (?:is )?(?:failed|error)\b|rollback_|_failed\b|exited with
        """,
    },
}

# Codes that many faults share, which count only where the message says no more.
_BROAD_CODES = {
    "api_server_error": {"server code": r".*(?:Internal|Unavailable|ServerError|ServiceFailure|BackendError).*"},
    "timeout": {"timeout code": r".*(?:Timeout|TimedOut|DeadlineExceeded).*"},
    "permission": {"forbidden code": r".*(?:Forbidden|NotAuthorized).*"},
    "in_use": {"state code": r".*(?:Conflict|InUse|(?:Invalid|Incorrect)\w*(?:State|Status)|NotReady).*"},
    "invalid_request": {
        "validation code": r".*(?:Invalid|Validation|Malformed|BadRequest|Missing|Unsupported|NotSupported|NotAllowed|Illegal).*",
    },
}

_STATUSES = {
    "rate_limit": {"429": "429"},
    "auth": {"401": "401|407"},
    "quota": {"402": "402|507"},
    "permission": {"403": "403"},
    "not_found": {"404": "404|410"},
    "timeout": {"408": "408"},
    "in_use": {"409": "409|423"},
    "api_server_error": {"5xx": r"5\d\d"},
    "invalid_request": {"4xx": r"4\d\d"},
}

# Single words, which count only where there is nothing else.
_HINTS = {
    "auth": {"unauthorised": r"\bunauthori[sz]ed\b"},
    "invalid_request": {
        "rejected": r"""
            \binvalid\b|not (?:a )?(?:valid|supported|allowed|permitted)|unsupported|bad request|validation|malformed
            must (?:be|not|have|contain|specify)|is required|immutable|cannot be|denied the request|syntax error
        """,
    },
    "permission": {"forbidden": r"\bforbidden\b"},
    "operation_failed": {"failed while waiting": r"\b(?:waiting|polling) (?:for|after|on|to)\b"},
}

RULES = (
    *_rules("summary", _CORE),
    *_rules("code", _CODES),
    *_rules("phrase", _PHRASES),
    *_rules("code", _BROAD_CODES),
    *_rules("status", _STATUSES),
    *_rules("phrase", _HINTS),
)


def find_rule(summary: str, phrase: str, code: str, status: str) -> Rule | None:
    # RESOURCE_EXHAUSTED, resource_exhausted and ResourceExhausted are one code.
    evidence = {"summary": summary, "phrase": phrase, "code": code.replace("_", ""), "status": status}
    for rule in RULES:
        text = evidence[rule.evidence]
        matches = {"summary": rule.pattern.match, "phrase": rule.pattern.search}.get(rule.evidence, rule.pattern.fullmatch)
        if matches(text):
            return rule
    return None
