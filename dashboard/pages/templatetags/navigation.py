from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, label: str, url: str, *also: str) -> SafeString:
    """A link that is marked as current on its own page, below it, and below the paths in `also`."""
    path = context.request.path
    current = path == url or (len(url) > 1 and path.startswith((url, *also)))
    return format_html('<a href="{}"{}>{}</a>', url, SafeString(' aria-current="page"' if current else ""), label)
