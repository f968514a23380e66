"""Single sign-on. It needs the `oidc` extra, so it is imported only where an issuer is set."""
