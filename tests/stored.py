import contextlib
import zlib

from django.apps import apps


def everything_stored():
    """Every value of every table as text, decompressed."""
    rows = (row for model in apps.get_models() for row in model._base_manager.values_list())
    return "\n".join(readable(value) for row in rows for value in row)


def readable(value):
    if isinstance(value, bytes | memoryview):
        with contextlib.suppress(zlib.error):
            return zlib.decompress(value).decode()
    return str(value)
