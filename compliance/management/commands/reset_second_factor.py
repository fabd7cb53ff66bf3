from compliance.management.accounts import AccountCommand
from compliance.models import User
from compliance.sign_in.second_factor import reset_second_factor


class Command(AccountCommand):
    help = "Remove a lost second factor, and end the account's sessions and API tokens."

    def act_on(self, user: User) -> str:
        reset_second_factor(actor=None, user_id=user.pk)
        return f"{user.email} can now sign in without a code, and set up a new second factor."
