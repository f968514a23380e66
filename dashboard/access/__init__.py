"""Who may come in and what they may do: accounts, roles, tokens and the audit trail."""
