"""An installation with all that it talks to, for the drill and the benchmarks."""

import contextlib
from dataclasses import dataclass

from tests.installation import Installation
from tests.services import Postgres, Redis, SmtpServer


@dataclass
class Stack:
    installation: Installation
    mail: SmtpServer
    postgres: Postgres | None
    redis: Redis | None


@contextlib.contextmanager
def running_stack(folder, database, **settings):
    """On "postgres" it has Redis and Celery; on "sqlite" it works the queue itself."""
    with contextlib.ExitStack() as running:
        mail, postgres, redis = running.enter_context(SmtpServer()), None, None
        settings |= {"EMAIL_URL": mail.url, "DRIFTBOARD_UPLOADS_PER_MINUTE": "1000000"}
        if database == "postgres":
            postgres, redis = running.enter_context(Postgres(durable=True)), running.enter_context(Redis())
            settings |= {"DATABASE_URL": postgres.url(), "REDIS_URL": redis.url}
        yield Stack(running.enter_context(Installation(folder, **settings)), mail, postgres, redis)
