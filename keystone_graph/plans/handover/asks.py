"""What is asked about each kind of lead, and how much such an answer is usually worth."""

from typing import NamedTuple


class Kind(NamedTuple):
    worth: float
    ask: str
    most: int = 3  # for one holder


# Each must fit every lead of its kind, and ask for experience, which no diff or comment holds.
# None speaks of leaving: a holder who stays is asked the same.
KINDS = {
    "open": Kind(4, "What is left to do, and what would someone need to know to finish it?", 5),
    "mystery": Kind(4, "What have you found out since, and what have you ruled out?"),
    "recurring": Kind(3.8, "How do you reproduce one, and what must the next change watch for?"),
    "subject": Kind(3.6, "What makes {} hard to get right, and which case is not yet covered?", 4),
    "revert": Kind(3.5, "What did it break, and what would a second attempt need?"),
    "defect": Kind(3.2, "Has that bitten anyone yet, and what has stood in the way of a fix?"),
    "guess": Kind(3, "What did you try it on, and how would someone tell that it is off?"),
    "figures": Kind(2.8, "What did you go by, and what goes wrong if it is set higher or lower?"),
    "fragile": Kind(2.4, "What is easiest to break there, and which case is still not covered?", 2),
    "stopgap": Kind(2.6, "What has that cost in practice, and what would it take to resolve?"),
    "begun": Kind(2.6, "Which steps are left, and what has to be true before the last one?"),
    "failure": Kind(1.9, "How did the {} come about, and where else could it happen?", 2),
    "theme": Kind(1.9, "What is easiest to get wrong about {}, and what is unfinished there?"),
    "design": Kind(1.8, "What does it take for granted, and which cases did you leave out?"),
    "choice": Kind(1.7, "What problem led to it, and what would break if someone went back?", 2),
}
