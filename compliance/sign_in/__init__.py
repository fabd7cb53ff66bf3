"""Every way in goes through allauth: passwords, the second factor and OIDC."""
