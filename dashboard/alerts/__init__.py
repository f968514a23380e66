"""From notices to messages: `routing` finds who wants each, `gathering` makes messages, and `outbox` delivers them."""
