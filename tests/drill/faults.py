"""What the drill does to an installation. Each fault begins on entering its context and is mended on leaving it."""

import contextlib
import os
import signal
from pathlib import Path

import redis


def descendants(pid):
    children = [
        int(child) for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
    ]
    return children + [below for child in children for below in descendants(child)]


def kill_below(process, marker):
    """SIGKILL the processes at the bottom of the tree whose command holds the marker."""
    doomed = [
        pid
        for pid in descendants(process.pid)
        if marker in Path(f"/proc/{pid}/cmdline").read_text() and not descendants(pid)
    ]
    assert doomed, f"no {marker} process to kill"
    for pid in doomed:
        os.kill(pid, signal.SIGKILL)


def kill_group(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def kill_worker_processes(stack):
    kill_below(stack.installation.worker if stack.redis else stack.installation.serve, "worker\0")
    yield


@contextlib.contextmanager
def kill_web_processes(stack):
    kill_below(stack.installation.serve, "gunicorn")
    yield


@contextlib.contextmanager
def kill_celery(stack):
    installation = stack.installation
    kill_group(installation.worker)
    kill_group(installation.beat)
    yield
    installation.start_celery()


@contextlib.contextmanager
def kill_server(stack):
    kill_group(stack.installation.serve)
    yield
    stack.installation.start_server()


@contextlib.contextmanager
def stop_redis(stack):
    stack.redis.stop()
    yield
    stack.redis.start()


@contextlib.contextmanager
def freeze_redis(stack):
    stack.redis.process.send_signal(signal.SIGSTOP)
    yield
    stack.redis.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def flush_redis(stack):
    with redis.Redis.from_url(stack.redis.url) as client:
        client.flushall()
    yield


@contextlib.contextmanager
def crash_postgres(stack):
    stack.postgres.stop("immediate")
    yield
    stack.postgres.start()


@contextlib.contextmanager
def stop_mail(stack):
    stack.mail.stop()
    yield
    stack.mail.start()


ON_SQLITE = [stop_mail, kill_worker_processes, kill_web_processes, kill_server]
ON_POSTGRES = [*ON_SQLITE, kill_celery, crash_postgres, stop_redis, freeze_redis, flush_redis]
