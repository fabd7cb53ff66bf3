"""Users, clients, projects, grants, NDAs, tokens and the audit log."""
