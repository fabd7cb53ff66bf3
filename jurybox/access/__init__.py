"""What spans the apps in who may see what: reasons for being held back, the access review and offboarding."""
