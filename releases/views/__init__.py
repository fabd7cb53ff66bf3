"""Pages: signing off for managers, and the portal for clients."""
