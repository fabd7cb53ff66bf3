"""Standard Webhooks: tells a manager's or a client's own server when a release is published or an alert is raised."""
