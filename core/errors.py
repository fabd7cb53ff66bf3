class RuleError(Exception):
    """A refusal whose message tells the user what happened and how to go on.

    Pages show the message, the API returns it with `code`, and the command line prints it and exits with 2.
    `fields` maps input names to their own messages, for refusals that a form can show in place.
    """

    def __init__(self, message: str, *, code: str = "refused", fields: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.fields = fields or {}
