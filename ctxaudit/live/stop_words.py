"""Common words that carry no topic. They are not compared between answers, or used in made-up facts."""

from ctxaudit.context.wording import words

STOP_WORDS = words(
    "about after also always been before being between both could does each false from have here into just like more "
    "most must never none null only other over please same should some such than that their them then there these they "
    "this those true under very were what when where which while will with without would your"
)
