from compliance.management.accounts import AccountCommand
from compliance.models import User
from compliance.sign_in import oidc


class Command(AccountCommand):
    help = "Forget which identity at the OIDC provider opens an account, and end its sessions and API tokens."

    def act_on(self, user: User) -> str:
        oidc.unlink(user)
        return f"The next identity with the verified address {user.email} will be linked to this account."
